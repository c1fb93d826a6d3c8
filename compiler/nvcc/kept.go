package nvcc

import (
	"slices"

	"archc/archdb"
)

// KeptName is what follows the source's name in the name of a file that --keep leaves: when nvcc builds only the
// images that were asked for, and when it builds those of the rewritten line.
type KeptName struct{ Asked, Built string }

// keptEndings are those of the files that --keep leaves for each virtual architecture.
var keptEndings = []string{"cpp1.ii", "cudafe1.c", "cudafe1.cpp", "cudafe1.gpu", "cudafe1.stub.c", "ptx", "ltoir"}

// RenamedByKeep lists the files of the asked images that nvcc names otherwise when it builds other images too: it puts
// an architecture into a name only where there are several.
func RenamedByKeep(asked, built []Gencode) []KeptName {
	var renamed []KeptName
	note := func(name KeptName) {
		if name.Asked != name.Built && !slices.Contains(renamed, name) {
			renamed = append(renamed, name)
		}
	}
	for _, g := range asked {
		if !slices.Contains(built, g) {
			continue
		}
		for _, ending := range keptEndings {
			note(KeptName{virtualInName(asked, g) + ending, virtualInName(built, g) + ending})
		}
		if g.Code.Kind == archdb.SASS {
			note(KeptName{cubinName(asked, g), cubinName(built, g)})
		}
	}
	return renamed
}

// virtualInName returns the part of a kept file's name that says its virtual architecture, if it needs one.
func virtualInName(all []Gencode, g Gencode) string {
	if slices.ContainsFunc(all, func(other Gencode) bool { return other.Virtual != g.Virtual }) {
		return g.Virtual.As(archdb.PTX).String() + "."
	}
	return ""
}

func cubinName(all []Gencode, g Gencode) string {
	if slices.ContainsFunc(all, func(other Gencode) bool { return other.Virtual == g.Virtual && other != g }) {
		return virtualInName(all, g) + g.Code.String() + ".cubin"
	}
	return virtualInName(all, g) + "cubin"
}
