// Package text keeps users' text as text, wherever archc writes it: terminals, shells and messages.
package text

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"archc/internal/list"

	"github.com/agnivade/levenshtein"
)

// Printable escapes whatever could move a terminal's cursor, reorder its text or start a new line.
func Printable(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && n == 1, r < utf8.RuneSelf && unicode.IsControl(r):
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteString(s[:n])
		}
		s = s[n:]
	}
	return b.String()
}

// Lines splits a message into its lines and makes each printable.
func Lines(s string) []string {
	return list.Map(strings.Split(strings.TrimRight(s, "\n"), "\n"), Printable)
}

// Quote returns s as one word of a POSIX shell.
func Quote(s string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"
	if s != "" && strings.Trim(s, safe) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Command returns a line that a POSIX shell splits back into args.
func Command(args ...string) string { return strings.Join(list.Map(args, Quote), " ") }

// Strings returns each item's name.
func Strings[T fmt.Stringer](items []T) []string { return list.Map(items, T.String) }

// List names the items, separated by commas.
func List[T fmt.Stringer](items []T) string { return strings.Join(Strings(items), ", ") }

// Few names the first max items and counts the rest.
func Few(items []string, maxShown int) string {
	if len(items) <= maxShown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:maxShown], ", "), len(items)-maxShown)
}

// Count writes "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Size writes a number of bytes for people.
func Size(n int64) string {
	value, units := float64(n), []string{"B", "kB", "MB", "GB", "TB"}
	for value >= 1000 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	if units[0] == "B" {
		return fmt.Sprintf("%d B", n)
	}
	return fmt.Sprintf("%.1f %s", value, units[0])
}

// Nearest returns the candidate with the fewest edits from word; of those, the one that starts most like it.
func Nearest(word string, candidates []string) string {
	const longest = 64 // no candidate is near anything longer, and the distance is quadratic
	word = word[:min(len(word), longest)]
	best, fewest := "", math.MaxInt
	for _, c := range candidates {
		if d := levenshtein.ComputeDistance(word, c)*(longest+1) - len(CommonPrefix(word, c)); d < fewest {
			best, fewest = c, d
		}
	}
	return best
}

// CommonPrefix returns the bytes that two strings both start with.
func CommonPrefix(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

// Pattern returns a regular expression that is compiled on first use, since the shim starts once per
// source file and needs few of them.
func Pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
