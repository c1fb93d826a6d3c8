package text

import (
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestAnyBytesSurviveAsUTF8(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text") + "\U0010FF10"
		escaped := EscapeBytes(original)
		if !utf8.ValidString(escaped) || UnescapeBytes(escaped) != original {
			t.Fatalf("%q became %q", original, escaped)
		}
	})
	if got := EscapeBytes("/home/café"); got != "/home/café" {
		t.Errorf("valid text became %q", got)
	}
}
