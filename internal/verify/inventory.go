package verify

import (
	"slices"

	"archc/archdb"
	"archc/internal/conda"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/verdict"
)

// Inventory is all that a scan found. It holds no open file, so it can be judged any number of times.
type Inventory struct {
	Request
	Binaries []*Binary // with device code or not, by path
	NVRTCs   []NVRTC   // that the scan met

	root          string   // at which the policy's patterns stop
	distributions []Binary // those that have to hold device code, each with its location and owner alone
	ignored       []int    // how many paths the policy skipped in each argument
	unsaved       int
}

// Binary is what was learned of a file while it was open, and of what lies around it.
type Binary struct {
	verdict.Reading
	Location files.Location
	Err      error // why it could not be read at all
	Damage   error // why a part of it could not be read

	Host       archdb.CPU
	IsLoadable bool           // it is a linked ELF file
	Needs      []string       // libraries
	RunPath    []string       // where it looks for them
	Library    archdb.Library // what the database knows of it
	Containers []Container    // only of a build's files
	IsBuilt    bool           // by the build that is being judged
	IsEdited   bool           // by `archc slim` or `archc repair`

	// These are looked up only for a file that has verdicts or calls CUDA.
	Distribution *python.Distribution
	Conda        *conda.Package
	Torch        python.Torch // that it will meet, where that matters
	NVRTC        archdb.CUDA  // with which it compiles kernels as it runs, if that was found

	argument  int           // the index of the one that led to it
	isRepeat  bool          // another argument led to it too
	emptyLink []archdb.Code // the images of a device link, in a file without kernels
	loadsCode bool          // it has the driver load code that lies elsewhere

	isRecorded     bool // the record knows some of its code
	hasAMDCode     bool
	needsNoKernels bool            // it calls CUDA, and nothing says that kernels are missing
	deviceLinks    []fatbin.Module // see fatbin.File
}

// Container tells one container from another.
type Container struct {
	Hash       fatbin.Hash
	Codes      []archdb.Code // in order
	HoldsCode  bool
	IsEmbedded bool // it lies among a program's data
	IsBare     bool // it is a cubin or PTX text with nothing around it
}

// Without returns the inventory as if its last argument had not led to some files on disk.
func (inv Inventory) Without(paths []string) Inventory {
	isLeftOut := list.Set(paths)
	inv.Binaries = list.Filter(inv.Binaries, func(b *Binary) bool {
		return b.argument < len(inv.Arguments)-1 || !isLeftOut[b.Location.Path]
	})
	return inv
}

// With returns the inventory as if its last argument had also led to some binaries of another scan. What the policy
// ignores of those is only counted.
func (inv Inventory) With(more []*Binary) Inventory {
	last := len(inv.Arguments) - 1
	inv.Binaries = slices.Clone(inv.Binaries)
	skipped := map[string]bool{}
	for _, b := range more {
		if at, isIgnored := inv.ignoredAround(b.Location); isIgnored {
			skipped[at.String()] = true
			continue
		}
		moved := *b
		moved.argument = last
		inv.Binaries = append(inv.Binaries, &moved)
	}
	sortByLocation(inv.Binaries)
	inv.ignored = slices.Clone(inv.ignored)
	inv.ignored[last] += len(skipped)
	return inv
}

// ignoredAround returns where a scan would have stopped on its way to a location: at an archive that the policy
// ignores, or at the location itself.
func (inv Inventory) ignoredAround(at files.Location) (files.Location, bool) {
	for depth := range len(at.Members) + 1 {
		if outer := (files.Location{Path: at.Path, Members: at.Members[:depth]}); inv.ignores(outer) {
			return outer, true
		}
	}
	return at, false
}

// WithoutFloors returns the inventory with verdict.Reading.WithoutFloors applied to every binary.
func (inv Inventory) WithoutFloors(sources []string) Inventory {
	inv.Binaries = list.Map(inv.Binaries, func(b *Binary) *Binary {
		changed := *b
		changed.Reading = b.WithoutFloors(sources)
		return &changed
	})
	return inv
}

func sortByLocation(all []*Binary) {
	slices.SortStableFunc(all, func(a, b *Binary) int { return byLocation(a.Location, b.Location) })
}
