package fix

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestString(t *testing.T) {
	remove := Run("rm", "--", "a b", "$x")
	for want, f := range map[string]Fix{
		"":                                 {},
		"wait 5 s":                         Advise("wait %d s", 5),
		"rm -- 'a b' '$x'":                 {Command: remove},
		"clean: rm -- 'a b' '$x' && make":  {Advice: "clean", Command: remove.Then(Run("make"))},
		"make":                             {Command: Command{}.Then(Run("make"))},
		"add this:\n[[rule]]\nkeep = true": {Advice: "add this", Rule: storedRule("[[rule]]\nkeep = true")},
	} {
		if got := f.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A file's name may hold anything, even what looks like a fix.
func TestAnErrorKeepsItsFixApartFromItsText(t *testing.T) {
	const name = "a\nfix: rm -rf b"
	advice := Advise("name another")
	err := fmt.Errorf("policy: %w", advice.Errorf("%s: %w", name, fs.ErrNotExist))
	if want := (Problem{Text: "policy: " + name + ": file does not exist", Fix: advice}); Of(err) != want ||
		err.Error() != want.Text || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %q", Of(err))
	}
	if got := Of(errors.New(name)); got != (Problem{Text: name}) {
		t.Errorf("got %q", got)
	}
}

func TestAMessageSurvivesJSON(t *testing.T) {
	for _, m := range []Problem{
		{Text: "a\nb"}, {Text: "a", Fix: Fix{Advice: "b", Command: Run("c", "d e"), Rule: storedRule("f")}},
	} {
		var back Problem
		data, err := json.Marshal(m)
		if err := errors.Join(err, json.Unmarshal(data, &back)); err != nil || back != m {
			t.Errorf("%s came back as %q, %v", data, back, err)
		}
	}
}
