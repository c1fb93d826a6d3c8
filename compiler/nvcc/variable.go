package nvcc

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// Mention is where a variable such as CUDACXX names nvcc, perhaps in quotes, behind a launcher or before flags.
type Mention struct {
	Path       string
	Start, End int // of the word as it is written
}

// MentionIn finds nvcc in a variable's value. The library only finds the word: it rewrites backslashes, and stops at a
// ";", so the value cannot be written again from its words.
func MentionIn(value string) (Mention, bool) {
	if filepath.Base(value) == "nvcc" && files.Exists(value) { // builds take that for a path, spaces and all
		return Mention{value, 0, len(value)}, true
	}
	start := 0
	for end := 0; end <= len(value); end++ {
		if end < len(value) && !strings.ContainsRune(" \t\n;", rune(value[end])) {
			continue
		}
		words, err := shellwords.Parse(text.EscapeBytes(value[start:end]))
		if err != nil || endsInEscape(value[start:end]) { // the word goes on
			continue
		}
		if words = list.Map(words, text.UnescapeBytes); slices.ContainsFunc(words, isNVCC) {
			return Mention{words[0], start, end}, true
		}
		start = end + 1
	}
	return Mention{}, false
}

func isNVCC(word string) bool { return filepath.Base(word) == "nvcc" }

func endsInEscape(word string) bool { return (len(word)-len(strings.TrimRight(word, `\`)))%2 == 1 }
