package archdb

import (
	"slices"

	"archc/internal/list"
)

// prefer narrows a list to the items that have a quality, if any has it.
func prefer[T any](items []T, has func(T) bool) []T {
	if !slices.ContainsFunc(items, has) {
		return items
	}
	return list.Filter(items, has)
}

// ToolkitFor returns a toolkit that makes SASS which all the targets run, or zero. It is the newest that their
// drivers fully serve, and of CUDA 12 where that will do, as that builds for the most GPUs.
func ToolkitFor(targets []Target) CUDA {
	var usable []CUDA
	for _, k := range db().Toolkits {
		if list.Every(targets, func(t Target) bool { return t.servedBy(k) }) {
			usable = append(usable, k.CUDA)
		}
	}
	if len(usable) == 0 {
		return 0
	}
	usable = prefer(usable, func(v CUDA) bool { return list.Every(targets, func(t Target) bool { return v.Builds(t.Arch) == Yes }) })
	usable = prefer(usable, func(v CUDA) bool { return fullyServed(targets, v) })
	usable = prefer(usable, func(v CUDA) bool { return v.Major() == 12 })
	return slices.Max(prefer(usable, func(v CUDA) bool { return v.Info().Unsure == "" }))
}
