package doctor

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/loader"
	"archc/internal/remedy"
	"archc/internal/verify"
)

// faultsOf lists what is wrong with a load. A driver's libraries may be absent, as they are where software is built.
// Unless every symbol has to be there, only PyTorch's and CUDA's do.
func faultsOf(l loader.Load, needsEverySymbol bool) []LoadFault {
	missing := list.Filter(l.Missing, func(n loader.Need) bool { return archdb.SharedLibraryNamed(n.Library).From != archdb.FromDriver })
	if missing == nil {
		missing = l.MissingVersions()
	}
	if missing == nil {
		missing = l.MissingSymbols(func(s loader.Symbol) bool {
			from := archdb.SupplierOf(s.Name)
			return from == archdb.FromTorch || from == archdb.FromToolkit || needsEverySymbol && l.IsWhole && from != archdb.FromDriver
		})
	}
	var faults []LoadFault
	for _, need := range missing {
		faults = append(faults, faultOf(l, need))
	}
	if faults != nil {
		return faults
	}
	return hiddenIn(l, func(library *loader.Library) bool {
		from := archdb.SharedLibraryNamed(library.Name()).From
		return from != "" && from != archdb.FromDriver
	})
}

// hiddenIn lists the libraries, of those that matter, that come from LD_LIBRARY_PATH although their user has its own.
func hiddenIn(l loader.Load, matters func(*loader.Library) bool) (faults []LoadFault) {
	for _, library := range l.New {
		if own := library.Hides; own != nil && own.IsOwn && matters(library) && !isSameSize(own.Path, library.Path) {
			faults = append(faults, LoadFault{File: l.Root.Path, Library: library.Name(), Found: library.Path, Hidden: own.Real(), Weight: Risky})
		}
	}
	return faults
}

func faultOf(l loader.Load, need loader.Need) LoadFault {
	f := LoadFault{File: l.Root.Path, Library: need.Library, Version: need.Version, Symbol: need.Symbol, Damaged: need.Damaged}
	if need.By != l.Root {
		f.By = need.By.Real()
	}
	if need.In != nil {
		f.Found = need.In.Path
	}
	hidesIt := func(library *loader.Library) bool {
		return library.Hides != nil && (library.Hides.Defines(need.Symbol) || library == need.In && library.Hides.Offers(need.Version))
	}
	if hider, ok := list.Find(l.Libraries, hidesIt); ok {
		f.Library, f.Found, f.Hidden = hider.Name(), hider.Path, hider.Hides.Real()
	}
	return f
}

func isSameSize(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && x.Size() == y.Size()
}

// note gives some faults of one file to its package.
func (e *examiner) note(faults []LoadFault) {
	if faults == nil {
		return
	}
	f := e.fileAt(faults[0].File)
	p := e.packageOf(f)
	p.Loading = append(p.Loading, faults...)
	all := append(slices.Clone(p.Files), f)
	p.Way = lazyWay(sync.OnceValue(func() remedy.Origin { return e.wayOf(all) }))
}

// opened is a file's load.
type opened struct {
	loader.Load
	path string
}

// entries leaves out the files that another one loads, as they may count on what that has loaded, and on its run path.
func entries(all []opened) []opened {
	users := map[string][]opened{}
	for _, o := range all {
		for _, library := range o.Libraries[1:] {
			users[library.Real()] = append(users[library.Real()], o)
		}
	}
	return list.Filter(all, func(o opened) bool {
		isAbove := func(user opened) bool {
			return len(user.Libraries) > len(o.Libraries) || user.path < o.path && len(user.Libraries) == len(o.Libraries)
		}
		return !slices.ContainsFunc(users[o.Root.Real()], isAbove)
	})
}

// excuseSpares marks the faults of the files that their software does without: a binding to a library that the user may
// install, or the build for another CUDA of a file that loads.
func (e *examiner) excuseSpares(byFile map[string][]LoadFault) {
	for path, faults := range byFile {
		f := e.binaries[path].judged
		hasSoundSibling := false
		for other, theirs := range byFile {
			hasSoundSibling = hasSoundSibling || theirs == nil && verify.AreSiblings(path, other)
		}
		isSpare := f != nil && f.IsSpare || hasSoundSibling && (f == nil || !f.IsChosen)
		isBinding := func(fault LoadFault) bool {
			needed := archdb.SharedLibraryNamed(fault.Library)
			return fault.IsMissing() && (needed.PlugIn || f == nil && needed.From != archdb.FromToolkit && needed.From != archdb.FromTorch)
		}
		if isSpare || slices.ContainsFunc(faults, isBinding) {
			for i := range faults {
				faults[i].Weight = Doubtful
			}
		}
	}
}

// findMissingLibraries looks for each missing library, and for other versions of it, where the loader does not.
func (e *examiner) findMissingLibraries() {
	paths := sync.OnceValue(func() []string {
		all := slices.Sorted(maps.Keys(e.binaries))
		for _, k := range e.m.Toolkits {
			all = append(all, k.Libraries()...)
		}
		return all
	})
	for _, p := range e.m.Packages {
		for i, f := range p.Loading {
			if !f.IsMissing() {
				continue
			}
			needed := archdb.SharedLibraryNamed(f.Library)
			for _, path := range paths() {
				other := archdb.SharedLibraryNamed(path)
				switch there := filepath.Join(filepath.Dir(path), f.Library); {
				case other.Stem != needed.Stem || strings.Contains(path, "/stubs/"):
				case files.Exists(there):
					p.Loading[i].Elsewhere = cmp.Or(p.Loading[i].Elsewhere, there)
				case other.Number != "" && other.Number != needed.Number:
					p.Loading[i].Instead = cmp.Or(p.Loading[i].Instead, filepath.Base(path))
				}
			}
		}
	}
}
