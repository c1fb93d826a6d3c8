package rewrite

import (
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
)

// withoutDefault is the plan for a line that fails for an architecture which only a default gave it, or nil.
func (d *draft) withoutDefault() *Plan {
	var what, whose string
	switch {
	case d.Policy.Prune, len(d.targets) == 0:
		return nil
	case d.hasCMakesDefault():
		what, whose = d.Toolkit.Default().String(), "the default of a CMake project that names no architectures"
	case len(d.origin.ownDefault) > 0:
		what, whose = "the project's own list", "what archc read as its default for "+d.origin.variable
	default:
		return nil
	}
	pruning := *d.Policy
	pruning.Prune = true
	pruning.Add = policy.AddAll
	plan, err := d.plan.Replan(func(in *Input) { in.Policy = &pruning })
	if err != nil || slices.Equal(plan.Gencodes(Kept, Added), d.images) {
		return nil
	}
	message := "dropped " + what + " where a source does not build for it: it is only " + whose
	plan.Warnings = append(plan.Warnings, fix.Problem{Text: message})
	return plan
}

// hasCMakesDefault reports whether the line comes from a CMake project that names no architectures. CMake then writes
// out nvcc's default as SASS and PTX, which is too old for many sources that every target would compile.
func (d *draft) hasCMakesDefault() bool {
	isNewer := func(t archdb.Target) bool { return t.Arch.Capability > d.Toolkit.Default().Capability }
	return len(d.asked) == 2 && list.Every(d.asked, d.isCMakesDefault) && list.Every(d.targets, isNewer)
}

// isCMakesDefault reports whether a request is nvcc's default architecture, as CMake writes it.
func (d *draft) isCMakesDefault(r nvcc.Request) bool {
	return r.Virtual == d.Toolkit.Default() && r.Spelling == nvcc.InList
}
