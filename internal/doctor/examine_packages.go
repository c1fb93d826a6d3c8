package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/remedy"
	"archc/internal/verify"
)

// binary is what has to be noted of a file while it is open.
type binary struct {
	isShipped bool // the database knows it as a library that users do not build
	isNative  bool // this machine's loader could load it
	isMissing bool
	needs     []string
	judged    *verify.File // if it has device code
}

// judge gives the verdicts on all the software's files or on some more, and sorts those with device code into packages.
func (e *examiner) judge(paths []string, isAll bool) {
	p := *e.Policy
	p.Targets, p.Expect = e.m.JudgedFor(), nil
	inv := verify.Scan(verify.Request{
		Arguments: []verify.Argument{{Paths: paths}}, Policy: &p, NameFew: true,
		Builder: verify.MaybeThisUser, Record: e.record(paths), Torch: e.m.Torch, Installed: e.Installed, NeedCUDA: e.NeedCUDA,
	})
	for _, b := range list.Filter(inv.Binaries, func(b *verify.Binary) bool { return b.Err == nil }) {
		isNative := runtime.GOOS == "linux" && b.IsLoadable && b.Host == e.m.CPU && len(b.Location.Members) == 0
		e.binaries[b.Location.String()] = binary{isShipped: b.Library.Shipped, isNative: isNative, needs: b.Needs}
	}
	e.nvrtcs = append(e.nvrtcs, inv.NVRTCs...)
	r := verify.Judge(inv)
	for _, f := range r.Rows() {
		// Paths without device code have no fault, and a package without it is at fault only if all of it was read.
		isMissing := slices.Contains(r.Missing, f)
		if isMissing && (f.Distribution == nil || !isAll) {
			continue
		}
		b := e.binaries[f.Location.String()]
		b.judged, b.isMissing = f, isMissing
		e.binaries[f.Location.String()] = b
		e.add(f)
	}
}

// record gathers what builds on this machine have noted: beside their projects, and in the cache.
func (e *examiner) record(paths []string) record.Lookup {
	here, _ := os.Getwd()
	dirs := []string{here}
	for _, d := range list.Filter(e.Installed, func(d *python.Distribution) bool { return filepath.IsAbs(d.Origin) && !d.IsPublished() }) {
		objects, _ := filepath.Glob(filepath.Join(d.Origin, "build", "*"))
		dirs = slices.Concat(dirs, []string{d.Origin}, objects)
	}
	if e.Programs != nil {
		dirs = append(dirs, list.Map(paths, filepath.Dir)...)
	}
	found := record.Index(record.Kept(dirs...)).Or(record.Cached)
	if e.Record != nil {
		return e.Record.Or(found)
	}
	return found
}

// add puts a file with device code into its package.
func (e *examiner) add(f *verify.File) {
	p := e.packageOf(f)
	p.Files = append(p.Files, f)
	if p.Kind == Extension {
		p.Holds = archdb.SortedCodes(append(p.Holds, f.Holds...))
	}
	p.Way = lazyWay(sync.OnceValue(func() remedy.Origin { return e.wayOf(p.Files) }))
}

// lazyWay spares the reading for the packages that are sound.
type lazyWay func() remedy.Origin

func (find lazyWay) Fix(w remedy.Wanted) fix.Fix { return find().Fix(w) }

func (e *examiner) wayOf(all []*verify.File) remedy.Origin {
	s := remedy.Together(list.Map(all, (*verify.File).ToRemedy))
	s.Python, s.Torch = e.Python, e.m.Torch
	return remedy.OriginOf(s)
}

// packageOf returns a file's package, which it adds if that is new.
func (e *examiner) packageOf(f *verify.File) *Package {
	m := e.m
	p := &Package{Name: f.Location.String(), Kind: Extension}
	if f.Distribution != nil {
		p.Name, p.Version = f.Distribution.Name, f.Distribution.Version
	} else if f.Owner != nil {
		p.Name, p.Version = f.Owner.Name, f.Owner.Version
	}
	name := python.NormalName(p.Name)
	isShipped := e.binaries[f.Location.String()].isShipped || strings.HasPrefix(name, "nvidia-") && f.Distribution != nil || name == "libtorch"
	switch {
	case name == "torch" || isShipped && m.Torch.CUDA != 0:
		p = &Package{Name: "torch", Version: m.Torch.Version, Kind: PyTorch}
	case isShipped || f.Owner != nil && f.Owner.Conda != nil:
		p.Kind = Prebuilt
	}
	if known, ok := list.Find(m.Packages, func(q *Package) bool { return q.Kind == p.Kind && q.String() == p.String() }); ok {
		return known
	}
	m.Packages = append(m.Packages, p)
	return p
}

// fileAt returns what is known of a file, with device code or not.
func (e *examiner) fileAt(path string) *verify.File {
	if f := e.binaries[path].judged; f != nil {
		return f
	}
	f := &verify.File{Binary: verify.Binary{Location: files.Location{Path: path}}}
	f.Distribution, f.LinksTorch = e.index.Owner(f.Location), e.binaries[path].links(archdb.FromTorch)
	if c := e.environments.Owner(path); c != nil {
		f.Conda = c
		f.Owner = &verify.Package{Name: c.Name, Version: c.Version, Conda: c}
	}
	return f
}

func (b binary) links(suppliers ...archdb.Supplier) bool {
	return slices.ContainsFunc(b.needs, func(name string) bool { return slices.Contains(suppliers, archdb.SharedLibraryNamed(name).From) })
}
