package plugins

import (
	"slices"
	"strings"

	"archc/internal/list"
)

var cleaningGoals = []string{"clean", "distclean", "mostlyclean", "realclean", "maintainer-clean"}

// ForGoals returns the step of a tool that builds the named goals in a folder, or its default one.
func ForGoals(tool, folder string, operands []string) Step {
	goals := list.Filter(operands, func(word string) bool {
		isSetting, isJobCount := strings.Contains(word, "="), strings.Trim(word, "0123456789") == ""
		return !isSetting && !isJobCount
	})
	s := Step{Tool: tool, Folder: folder, Makes: InFolder}
	switch {
	case goals == nil:
	case list.Every(goals, func(goal string) bool { return slices.Contains(cleaningGoals, goal) }):
		s.Makes = Nothing
	case list.Every(goals, func(goal string) bool { return strings.HasSuffix(goal, "clean") }):
		s.Makes, s.MayBeIdle = Anything, true // deepclean may only clean, and build-clean may build
	}
	return s
}
