package system

import (
	"slices"
	"strings"

	"archc/archdb/list"
	"archc/plugins/build"
)

var cleaningGoals = []string{"clean", "distclean", "mostlyclean", "realclean", "maintainer-clean"}

// ForGoals returns the step of a tool that builds the named goals in a folder, or its default one.
func ForGoals(tool, folder string, operands []string) build.Step {
	goals := list.Filter(operands, func(word string) bool {
		isSetting, isJobCount := strings.Contains(word, "="), strings.Trim(word, "0123456789") == ""
		return !isSetting && !isJobCount
	})
	s := build.Step{Tool: tool, Folder: folder, Makes: build.InFolder}
	switch {
	case goals == nil:
	case list.Every(goals, func(goal string) bool { return slices.Contains(cleaningGoals, goal) }):
		s.Makes = build.Nothing
	case list.Every(goals, func(goal string) bool { return strings.HasSuffix(goal, "clean") }):
		s.Makes, s.MayBeIdle = build.Anything, true // deepclean may only clean, and build-clean may build
	}
	return s
}
