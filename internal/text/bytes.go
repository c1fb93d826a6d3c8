package text

import (
	"strings"
	"unicode/utf8"
)

// A path may hold any bytes, where JSON, TOML and the shell's parser take only UTF-8. So each byte that is not UTF-8
// travels through those as one of the last 128 characters of Unicode's private area.
const firstEscape = 0x10FF00 - utf8.RuneSelf

func isEscape(r rune) bool { return firstEscape+utf8.RuneSelf <= r && r <= firstEscape+0xFF }

// EscapeBytes returns valid UTF-8 from which UnescapeBytes gets the same bytes back.
func EscapeBytes(s string) string {
	var escaped strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if isInvalid := r == utf8.RuneError && size == 1; isInvalid || isEscape(r) {
			for _, b := range []byte(s[:size]) {
				escaped.WriteRune(firstEscape + rune(b))
			}
		} else {
			escaped.WriteRune(r)
		}
		s = s[size:]
	}
	return escaped.String()
}

// UnescapeBytes undoes EscapeBytes.
func UnescapeBytes(s string) string {
	var original strings.Builder
	for _, r := range s {
		if isEscape(r) {
			original.WriteByte(byte(r - firstEscape))
		} else {
			original.WriteRune(r)
		}
	}
	return original.String()
}
