package plugins

import (
	"strings"

	"archc/internal/list"
)

var cleaningGoals = []string{"clean", "distclean", "mostlyclean", "realclean", "maintainer-clean"}

// goalsStep returns the step of a tool that, like make, builds the goals among its operands, or else a default goal.
func goalsStep(tool, folder string, operands []string) Step {
	goals := list.Filter(operands, func(word string) bool {
		isSetting := strings.Contains(word, "=")
		isJobCount := strings.Trim(word, "0123456789") == ""
		return !isSetting && !isJobCount
	})
	s := Step{Tool: tool, Folder: folder, Makes: InFolder}
	switch {
	case len(goals) == 0:
	case list.Every(goals, isOneOf(cleaningGoals)):
		s.Makes = Nothing
	case list.Every(goals, func(goal string) bool { return strings.HasSuffix(goal, "clean") }):
		// deepclean may only clean, and build-clean may build.
		s.Makes = Anything
		s.MayBeIdle = true
	}
	return s
}
