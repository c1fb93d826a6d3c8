package fix

import (
	"fmt"
	"testing"
)

func TestMergeGivesRulesUnderOneAdvice(t *testing.T) {
	add := func(rule string) Fix { return Fix{Advice: "add", Rule: storedRule(rule)} }
	if got := Merge([]Fix{add("a"), add("b"), add("a")}); fmt.Sprint(got) != "[add:\na\nb]" {
		t.Errorf("got %q", got)
	}
}

func TestMergeGivesEachCommandOnce(t *testing.T) {
	build := Run("make")
	got := Merge([]Fix{
		{Advice: "update the driver; or build it; or repair it", Command: build}, Advise("wait"),
		{Advice: "build; or repair it", Command: build}, Advise("wait"), {Command: Run("rm")},
	})
	if want := "[update the driver; or build it wait build; or repair it: make rm]"; fmt.Sprint(got) != want {
		t.Errorf("got %q", got)
	}
}
