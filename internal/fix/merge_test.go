package fix

import (
	"fmt"
	"testing"
)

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
