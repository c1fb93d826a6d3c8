package verify

import (
	"slices"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/python"
)

// Maker is who built the files that a request names.
type Maker int

// The makers.
const (
	AnyMaker  Maker = iota // the evidence on each package tells
	ThisUser               // no gap is excused
	Publisher              // each package, and the loose files of each argument, are judged as a whole
)

// isPublished reports whether some binaries of one owner are as their makers gave them out, so that a gap may be meant.
func (inv Inventory) isPublished(owned []*Binary) bool {
	first := owned[0]
	isOwn := func(b *Binary) bool { return b.IsBuilt || b.isRecorded }
	switch {
	case inv.Maker != AnyMaker:
		return inv.Maker == Publisher
	case slices.ContainsFunc(owned, isOwn):
		return false
	case first.Conda != nil:
		return !first.Conda.IsBuiltHere
	case first.Distribution == nil:
		return false
	}
	provenance := first.Distribution.Provenance()
	return provenance == python.Published || provenance == python.BareWheel && isKnown(owned)
}

// isKnown reports whether the database knows a package's code to be chosen by GPU. A library that others bundle says
// nothing of the rest.
func isKnown(owned []*Binary) bool {
	return archdb.ChoosesKernels(owned[0].Distribution.Name) ||
		slices.ContainsFunc(owned, func(b *Binary) bool { return b.Library.Main }) ||
		list.Every(owned, func(b *Binary) bool { return b.Library.Shipped })
}
