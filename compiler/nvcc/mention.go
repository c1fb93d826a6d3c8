package nvcc

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"archc/internal/files"
	"archc/internal/text"
)

// Mention is where a variable such as CUDACXX names nvcc, perhaps in quotes, behind a launcher or before flags.
type Mention struct {
	Path       string
	Start, End int // of the word as it is written
}

// MentionIn finds nvcc in a variable's value. shellwords only finds the word: it rewrites backslashes, and stops at a
// ";", so the value cannot be written again from its words.
func MentionIn(value string) (Mention, bool) {
	if isNVCC(value) && files.Exists(value) { // builds take such a value for a path, spaces and all
		return Mention{Path: value, End: len(value)}, true
	}
	start := 0
	for end := range len(value) + 1 {
		if end < len(value) && !strings.ContainsRune(" \t\n;", rune(value[end])) {
			continue
		}
		written := value[start:end]
		words, err := shellwords.Parse(text.EscapeBytes(written))
		if err != nil || endsInEscape(written) { // the word goes on
			continue
		}
		if slices.ContainsFunc(words, isNVCC) {
			return Mention{Path: text.UnescapeBytes(words[0]), Start: start, End: end}, true
		}
		start = end + 1
	}
	return Mention{}, false
}

func isNVCC(word string) bool { return filepath.Base(word) == "nvcc" }

func endsInEscape(word string) bool {
	backslashes := len(word) - len(strings.TrimRight(word, `\`))
	return backslashes%2 == 1
}
