package rewrite

import (
	"fmt"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/policy"
	"archc/compiler/nvcc"
)

// hasCMakesDefault reports whether the line is that of a CMake project which names no architectures. CMake then writes
// out nvcc's default, which is too old for many sources that every target would compile.
func (d *draft) hasCMakesDefault() bool {
	oldest := d.Toolkit.Default()
	isDefault := func(r nvcc.Request) bool { return r.Virtual == oldest && r.Spelling == nvcc.InList }
	isNewer := func(t archdb.Target) bool { return t.Arch.Capability > oldest.Capability }
	return len(d.asked) == 2 && list.Every(d.asked, isDefault) && !d.Policy.Prune && len(d.targets) > 0 && list.Every(d.targets, isNewer)
}

// forTargetsAlone is the plan for such a line if it fails with the default.
func (d *draft) forTargetsAlone() *Plan {
	pruning := *d.Policy
	pruning.Prune, pruning.Add = true, policy.AddAll
	plan, err := d.plan.With(func(in *Input) { in.Policy = &pruning })
	if err != nil {
		return nil
	}
	const dropped = "dropped %s where a source does not build for it: it is only the default of a CMake project that names no architectures"
	plan.setMessages(append(plan.Messages, fix.Message{Text: fmt.Sprintf(dropped, d.Toolkit.Default())}))
	return plan
}
