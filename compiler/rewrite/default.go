package rewrite

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
)

// hasCMakesDefault reports whether the line is that of a CMake project which names no architectures. CMake then writes
// out nvcc's default, which is too old for many sources that every target would compile.
func (d *draft) hasCMakesDefault() bool {
	oldest := d.Toolkit.Default()
	isDefault := func(r nvcc.Request) bool { return r.Virtual == oldest && r.Spelling == nvcc.InList }
	isNewer := func(t archdb.Target) bool { return t.Arch.Capability > oldest.Capability }
	return len(d.asked) == 2 && list.Every(d.asked, isDefault) && !d.Policy.Prune && len(d.targets) > 0 && list.Every(d.targets, isNewer)
}

// withoutDefault is the plan for a line that fails for an architecture which only a default gave it, or nil.
func (d *draft) withoutDefault() *Plan {
	const dropped = "dropped %s where a source does not build for it: it is only %s"
	var message string
	switch {
	case d.hasCMakesDefault():
		message = fmt.Sprintf(dropped, d.Toolkit.Default(), "the default of a CMake project that names no architectures")
	case len(d.origin.ownDefault) > 0 && !d.Policy.Prune && len(d.targets) > 0:
		message = fmt.Sprintf(dropped, "the project's own list", "what archc read as its default for "+d.origin.variable)
	default:
		return nil
	}
	pruning := *d.Policy
	pruning.Prune, pruning.Add = true, policy.AddAll
	plan, err := d.plan.With(func(in *Input) { in.Policy = &pruning })
	if err != nil || slices.Equal(plan.Gencodes(Kept, Added), d.images) {
		return nil
	}
	plan.Messages = append(plan.Messages, fix.Message{Text: message})
	return plan
}
