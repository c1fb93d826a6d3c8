package trim

import (
	"slices"

	"archc/archdb"
)

// Light is the size of a preprocessed source under which there is too little to trim.
const Light = 3 << 20

// Source is what cicc is to compile for one virtual architecture.
type Source struct {
	Arch archdb.Arch
	Shape
	Witness bool // it is compiled untrimmed too
}

// Class is the architectures that take the same way through the user's `__CUDA_ARCH__` branches, so that a
// witness among them speaks for the rest.
type Class []Source

func isWitness(s Source) bool { return s.Witness }

// Classify sorts sources into classes, from old to new. In a class without a witness, the newest becomes one.
func Classify(sources []Source) []Class {
	var classes []Class
	for _, s := range slices.SortedFunc(slices.Values(sources), func(a, b Source) int { return a.Arch.Compare(b.Arch) }) {
		i := slices.IndexFunc(classes, func(c Class) bool { return c[0].Branches == s.Branches })
		if i < 0 {
			i, classes = len(classes), append(classes, nil)
		}
		classes[i] = append(classes[i], s)
	}
	for _, c := range classes {
		if !slices.ContainsFunc(c, isWitness) {
			c[len(c)-1].Witness = true
		}
	}
	return classes
}

// Witness returns the architecture of the class's first witness.
func (c Class) Witness() archdb.Arch { return c[slices.IndexFunc(c, isWitness)].Arch }

// Pays reports whether the class's trimmed compiles should cost clearly less than those that they replace, given
// the size of the witness's PTX. Trimming saves the parsing, and none of the code generation.
func (c Class) Pays(ptxSize int) bool {
	const codeCost = 8 // a byte of PTX has cost cicc as much as 2 to 8 bytes of source
	var spent, saved int
	for _, s := range c {
		spent += s.After + codeCost*ptxSize
		if !s.Witness {
			saved += s.Before + codeCost*ptxSize
		}
	}
	return spent < saved/10*9
}
