package text

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestQuoteSurvivesAShell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune("a '\"$`\\*;\n~!#é("))).Draw(t, "word")
		if out, err := exec.Command("sh", "-c", Command("printf", "%s", word)).Output(); err != nil ||
			string(out) != word {
			t.Fatalf("got %q, %v", out, err)
		}
	})
}

func TestPrintable(t *testing.T) {
	if got, want := Printable("é\x1b[2J\n\xff\u202e\u009b"), `é\x1b[2J\x0a\xff\u202e\u009b`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUTF16WithoutAMarkIsAnError(t *testing.T) {
	if err := CheckDecoded("log", Decode([]byte("a\x00\n\x00"))); err == nil {
		t.Error("it passes as text")
	}
}

func TestDecode(t *testing.T) {
	for _, saved := range []string{"\xef\xbb\xbfa\r\n", "\xff\xfea\x00\n\x00", "\xfe\xff\x00a\x00\n", "a\r"} {
		if got := string(Decode([]byte(saved))); got != "a\n" {
			t.Errorf("%q: got %q", saved, got)
		}
	}
	if got := Few(strings.Fields("a b c"), 2); got != "a, b and 1 more" {
		t.Error(got)
	}
}
