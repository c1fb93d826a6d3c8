package doctor

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/remedy"
	"archc/internal/verify"
)

// binary is what the examination keeps of a file that it has scanned.
type binary struct {
	isShipped bool // the database knows it as a library that users do not build
	isNative  bool // this machine's loader could load it
	needs     []string
	judged    *verify.File // nil without device code
}

// links reports whether the file needs a library from any of some suppliers.
func (b binary) links(suppliers ...archdb.Supplier) bool {
	return slices.ContainsFunc(b.needs, func(name string) bool { return slices.Contains(suppliers, supplierOf(name)) })
}

func (e *examiner) hasDeviceCode(path string) bool { return e.binaries[path].judged != nil }

// judge scans some files, and notes each as a binary.
func (e *examiner) judge(paths []string) verify.Report {
	p := *e.Policy
	p.Targets = JudgedFor(e.Targets)
	p.Expect = nil
	inv := verify.Scan(verify.Request{
		Arguments: []verify.Argument{{Paths: paths}}, Policy: &p, NameFew: true,
		Record: e.record(paths),
		Torch:  e.Torch, Installed: e.Installed, NeedCUDA: e.NeedCUDA,
	})
	e.nvrtcs = append(e.nvrtcs, inv.NVRTCs...)
	for _, b := range inv.Binaries {
		if b.Err == nil {
			isNative := runtime.GOOS == "linux" && b.IsLoadable && b.Host == e.CPU && len(b.Location.Members) == 0
			e.binaries[b.Location.String()] = binary{isShipped: b.Library.Shipped, isNative: isNative, needs: b.Needs}
		}
	}
	report := verify.Judge(inv)
	for _, f := range report.Files {
		b := e.binaries[f.Location.String()]
		b.judged = f
		e.binaries[f.Location.String()] = b
	}
	return report
}

// record gathers what builds on this machine have noted: beside their projects, and in the cache.
func (e *examiner) record(paths []string) record.Lookup {
	dirs := []string{files.Abs(".")}
	for _, d := range e.Installed {
		if filepath.IsAbs(d.Origin) && d.Provenance() == python.FromSource {
			objects, _ := filepath.Glob(filepath.Join(d.Origin, "build", "*"))
			dirs = slices.Concat(dirs, []string{d.Origin}, objects)
		}
	}
	if len(e.programs) > 0 {
		dirs = append(dirs, list.Map(paths, filepath.Dir)...)
	}
	kept := record.Kept(dirs...)
	if _, hasCache := files.PeekCache(record.CacheFolder); !hasCache && len(kept) == 0 {
		return e.Record // which spares hashing every container, if that is nil too
	}
	found := record.Index(kept).Or(record.Cached)
	if e.Record != nil {
		return e.Record.Or(found)
	}
	return found
}

// addJudged puts each of a report's rows into its package.
func (e *examiner) addJudged(rows []*verify.File) {
	for _, row := range rows {
		e.add(row.ToRemedy())
	}
}

// add puts a file with findings into its package.
func (e *examiner) add(f remedy.File) {
	p := e.packageOf(f)
	p.Files = append(p.Files, f)
}

// packageOf returns a file's package, which it adds to the machine if it is new.
func (e *examiner) packageOf(f remedy.File) *Package {
	p := &Package{Name: f.File.String(), Kind: Extension}
	if d := f.Distribution; d != nil {
		p.Name, p.Version = d.Name, d.Version
	} else if f.Conda != nil {
		p.Name, p.Version = f.Conda.Name, f.Conda.Version
	}
	name := python.NormalName(p.Name)
	isNVIDIAs := strings.HasPrefix(name, "nvidia-") && f.Distribution != nil
	isShipped := f.IsShipped || isNVIDIAs || name == "libtorch"
	switch {
	case name == "torch", isShipped && e.Torch.CUDA != 0:
		p = &Package{Name: "torch", Version: e.Torch.Version, Kind: PyTorch}
	case isShipped, f.Conda != nil:
		p.Kind = Prebuilt
	}
	for _, known := range e.Packages {
		if known.Kind == p.Kind && known.String() == p.String() {
			return known
		}
	}
	e.Packages = append(e.Packages, p)
	return p
}

// fileAt returns what a fix for a file depends on. A file without device code has no findings.
func (e *examiner) fileAt(path string) remedy.File {
	b := e.binaries[path]
	if b.judged != nil {
		return b.judged.ToRemedy()
	}
	at := files.Location{Path: path}
	index := python.Index{Distributions: e.Installed}
	return remedy.File{IsShipped: b.isShipped, Subject: remedy.Subject{
		File: at, Distribution: index.Owner(at), Conda: e.environments.Owner(path),
		LinksTorch: b.links(archdb.FromTorch),
	}}
}

// findOrigins reads where each package with a fault came from, and whether a repair would do for it. It reads nothing
// for a sound package, nor for PyTorch's device code, whose fix comes from the database.
func (e *examiner) findOrigins() {
	for _, p := range e.Packages {
		if p.Kind != PyTorch && slices.ContainsFunc(e.worstFailures(p), failure.needsAnotherBuild) {
			p.Files = remedy.WithRepairs(p.Files)
		} else if len(p.LoadFaults) == 0 {
			continue
		}
		notLoading := slices.Compact(list.Map(p.LoadFaults, func(f LoadFault) string { return f.File }))
		subject := remedy.Together(slices.Concat(p.Files, list.Map(notLoading, e.fileAt)))
		subject.Python = e.env
		subject.Torch = e.Torch
		p.Origin = remedy.OriginOf(subject)
	}
}
