package compiler

import (
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/list"
)

// built lists all that a plan builds.
func built(plan *rewrite.Plan) []nvcc.Gencode { return plan.Gencodes(rewrite.Kept, rewrite.Added) }

// added lists what a plan builds only because of archc.
func added(plan *rewrite.Plan) []nvcc.Gencode { return plan.Gencodes(rewrite.Added) }

// virtualsOf lists the architectures that a source is compiled for to make some images.
func virtualsOf(gencodes []nvcc.Gencode) []archdb.Arch {
	return sortedArchs(list.Map(gencodes, func(g nvcc.Gencode) archdb.Arch { return g.Virtual }))
}

// sortedArchs returns each architecture once, from old to new.
func sortedArchs(archs []archdb.Arch) []archdb.Arch {
	return slices.Compact(slices.SortedFunc(slices.Values(archs), archdb.Arch.Compare))
}

func newestOf(toolkit nvcc.Toolkit) archdb.Arch { return slices.Max(toolkit.Capabilities).Plain() }

// specific returns the "a" form of an architecture.
func specific(arch archdb.Arch) archdb.Arch {
	arch.Suffix = archdb.Specific
	return arch
}

// hasSpecificForm reports whether an architecture is plain, and any toolkit has an "a" form of it.
func hasSpecificForm(arch archdb.Arch) bool {
	first, _ := specific(arch).Toolkits()
	return arch.IsPlain() && first != 0
}
