package rewrite

import (
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
)

// takes reports whether a target is sure to run an image.
func takes(t archdb.Target, image archdb.Code) bool { return t.Takes(image) == archdb.Yes }

// takesSASS reports whether a target is sure to run an architecture's SASS.
func takesSASS(t archdb.Target, a archdb.Arch) bool { return takes(t, a.As(archdb.SASS)) }

// isFor reports whether an image was built with the target in mind: it is the target's own architecture,
// or an "a" or "f" image that runs there.
func isFor(image archdb.Code, t archdb.Target) bool {
	if image.Chip() == t.Arch.Chip() {
		return true
	}
	return !image.IsPlain() && takesSASS(t, image.Arch)
}

// linkedImage is a gencode's image once it is linked, which makes LTO into SASS for the same architecture.
func linkedImage(g nvcc.Gencode) archdb.Code {
	image := g.Image()
	if image.Kind == archdb.LTO {
		image.Kind = archdb.SASS
	}
	return image
}

// sass asks for an architecture's SASS, from its own virtual architecture.
func sass(a archdb.Arch) nvcc.Gencode { return nvcc.Direct(a.As(archdb.SASS)) }

// ptx asks for an architecture's PTX.
func ptx(a archdb.Arch) nvcc.Gencode { return nvcc.Direct(a.As(archdb.PTX)) }

// madeFrom returns the gencodes that have one virtual architecture.
func madeFrom(virtual archdb.Arch, gencodes []nvcc.Gencode) []nvcc.Gencode {
	return list.Filter(gencodes, func(g nvcc.Gencode) bool { return g.Virtual == virtual })
}

// virtualsOf returns the virtual architectures of some gencodes, from old to new, each once.
func virtualsOf(gencodes []nvcc.Gencode) []archdb.Arch {
	virtuals := list.Map(gencodes, func(g nvcc.Gencode) archdb.Arch { return g.Virtual })
	slices.SortFunc(virtuals, archdb.Arch.Compare)
	return slices.Compact(virtuals)
}

// newestVirtual needs at least one gencode.
func newestVirtual(gencodes []nvcc.Gencode) archdb.Arch {
	return slices.MaxFunc(virtualsOf(gencodes), archdb.Arch.Compare)
}

// byArchitecture orders gencodes by the architecture of their code, from old to new.
func byArchitecture(a, b nvcc.Gencode) int { return a.Code.Arch.Compare(b.Code.Arch) }
