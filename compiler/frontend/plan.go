package frontend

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
	Fixed bool // the host side takes something of this compile, so it is never trimmed
}

// Member is a source in a class.
type Member struct {
	Source
	From    archdb.Arch // whose trimmed compile gives its PTX: its own, or one that it shares
	Witness bool
}

// Class is the architectures that take the same way through the user's `__CUDA_ARCH__` branches, so that a
// witness among them speaks for the rest.
type Class []Member

// Classify sorts sources into classes, from old to new, and gives each a witness. A group shares the compile of
// its oldest member. The witness is the fixed source or else the newest, so it often tests the sharing too.
func Classify(sources []Source, release Release) []Class {
	var classes []Class
	for _, s := range slices.SortedFunc(slices.Values(sources), func(a, b Source) int { return a.Arch.Compare(b.Arch) }) {
		i := slices.IndexFunc(classes, func(c Class) bool { return c[0].Branches == s.Branches })
		if i < 0 {
			i, classes = len(classes), append(classes, nil)
		}
		m := Member{Source: s, From: s.Arch, Witness: s.Fixed}
		if j := slices.IndexFunc(classes[i], func(older Member) bool { return release.shares(older.Source, s) }); j >= 0 {
			m.From = classes[i][j].From
		}
		classes[i] = append(classes[i], m)
	}
	for _, c := range classes {
		if !slices.ContainsFunc(c, func(m Member) bool { return m.Witness }) {
			c[len(c)-1].Witness = true
		}
	}
	return classes
}

// Witness returns the class's first witness.
func (c Class) Witness() Member {
	return c[slices.IndexFunc(c, func(m Member) bool { return m.Witness })]
}

// Pays reports whether the class's trimmed compiles should cost clearly less than those that they replace, given
// the size of the witness's PTX. Trimming saves the parsing, and none of the code generation.
func (c Class) Pays(ptxSize int) bool {
	const codeCost = 12 // a byte of PTX takes cicc as long as this many of source, at the most
	var spent, saved int
	for _, m := range c {
		if m.From == m.Arch {
			spent += m.After + codeCost*ptxSize
		}
		if !m.Witness {
			saved += m.Before + codeCost*ptxSize
		}
	}
	return spent < saved/10*9
}
