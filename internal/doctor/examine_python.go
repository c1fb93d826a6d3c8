package doctor

import (
	"io/fs"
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
	"archc/internal/text"
	"archc/internal/verify"
)

// interpreter is Python's process, before and after it has imported PyTorch.
type interpreter struct {
	bare, withTorch loader.Process
	torchFaults     []LoadFault
	imported        int // files
}

// startPython does what `import torch` does. That opens a library whose only job is to bring CUDA's, for all to see, and
// takes those from NVIDIA's wheels if the loader finds none. Before PyTorch 1.5 all its own symbols were open too.
func (e *examiner) startPython() interpreter {
	bare, _ := e.system.Start(e.Python.Interpreter)
	py := interpreter{bare: bare, withTorch: bare}
	if e.m.Torch.Version == "" || e.m.IsWindows {
		return py
	}
	in := func(dir, pattern string) []string {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		return list.Map(names, func(name string) string { return filepath.Join(dir, name) })
	}
	for _, site := range e.Python.Sites {
		py.withTorch.Fallback = append(py.withTorch.Fallback, in(site, "nvidia/*/lib")...)
	}
	first, modules := in(e.m.Torch.Site, "torch/lib/libtorch_global_deps.so"), in(e.m.Torch.Site, "torch/_C.*so")
	if modules == nil {
		modules = slices.Concat(in(e.m.Torch.Site, "torch/lib/libc10*.so"), in(e.m.Torch.Site, "torch/lib/libtorch*.so"))
	}
	for i, path := range slices.Concat(first, modules) {
		if l := py.withTorch.Open(path); l.Root != nil {
			py.torchFaults = append(py.torchFaults, faultsOf(l, true)...)
			py.withTorch = py.withTorch.With(l, i < len(first) || first == nil)
			py.imported++
		}
	}
	py.withTorch.Fallback = nil
	return py
}

var moduleTag = text.Pattern(`\.cpython-(\d)(\d+)`)

// loadModules follows the loading of each library that has device code, or that links CUDA or PyTorch.
func (e *examiner) loadModules(py interpreter) {
	e.note(py.torchFaults)
	e.m.Loaded += py.imported
	var all []opened
	for _, path := range slices.Sorted(maps.Keys(e.binaries)) {
		b, tag := e.binaries[path], moduleTag().FindStringSubmatch(filepath.Base(path))
		switch {
		case b.judged == nil && !b.links(archdb.FromTorch, archdb.FromToolkit, archdb.FromAddOn), b.isMissing:
		case tag != nil && tag[1]+"."+tag[2] != e.Python.Version && e.Python.Version != "": // no import would find it
		case !b.isNative:
			e.m.Unloaded++
		default:
			process := py.bare
			if b.links(archdb.FromTorch) || py.withTorch.Has(path) {
				process = py.withTorch
			}
			if l := process.Open(path); l.Root != nil {
				all = append(all, opened{l, path})
			}
		}
	}
	byFile := map[string][]LoadFault{}
	for _, o := range entries(all) {
		byFile[o.path] = e.faultsOfModule(o, py)
	}
	e.m.Loaded += len(all)
	e.excuseSpares(byFile)
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		e.note(byFile[path])
	}
	e.judgeLinked(all)
}

func (e *examiner) faultsOfModule(o opened, py interpreter) []LoadFault {
	linksTorch := e.binaries[o.path].links(archdb.FromTorch)
	if linksTorch && slices.ContainsFunc(py.torchFaults, func(f LoadFault) bool { return f.Weight == Fatal }) {
		return nil // nothing can be told before PyTorch itself loads
	}
	name, _, _ := strings.Cut(filepath.Base(o.path), ".")
	isModule := o.Root.Defines("PyInit_" + name)
	faults := faultsOf(o.Load, isModule || linksTorch)
	if faults == nil {
		return nil
	}
	f := e.fileAt(o.path)
	sources := sync.OnceValue(f.Distribution.Sources)
	isMendedByTorch := !linksTorch && faults[0].Weight == Fatal && list.Every(faultsOf(py.withTorch.Open(o.path), isModule), func(f LoadFault) bool { return f.Weight != Fatal })
	if isMendedByTorch && slices.ContainsFunc(sources(), importsTorch().MatchString) {
		return nil
	}
	for i, fault := range faults {
		switch {
		case fault.Weight != Fatal:
		case !isModule && fault.IsMissing() && files.Exists(filepath.Join(filepath.Dir(o.path), fault.Library)), // its user may load both
			e.mayBeLoadedByHand(fault, f, sources):
			faults[i].Weight = Doubtful
		case isMendedByTorch:
			faults[i].Weight = AfterTorch
		}
	}
	return faults
}

var (
	importsTorch = text.Pattern(`(?m)^(import|from) torch\b`)
	loadsByHand  = text.Pattern(`CDLL|[lL]oad_?[lL]ibrary|dlopen|load_nvidia_dynamic_lib|preload`)
)

// mayBeLoadedByHand reports whether a package's Python may bring what the loader would miss, before the file is loaded.
// NVIDIA's libraries are always loaded by others, which bring what they need.
func (e *examiner) mayBeLoadedByHand(fault LoadFault, f *verify.File, sources func() []string) bool {
	if !fault.IsMissing() {
		isKnown := fault.Symbol == "" || archdb.SupplierOf(fault.Symbol) != ""
		return !isKnown && slices.ContainsFunc(sources(), func(s string) bool { return strings.Contains(s, "RTLD_GLOBAL") })
	}
	stem := archdb.SharedLibraryNamed(fault.Library).Stem
	isInstalled := false
	for path := range e.binaries {
		isInstalled = isInstalled || archdb.SharedLibraryNamed(path).Stem == stem && files.Exists(filepath.Join(filepath.Dir(path), fault.Library))
	}
	return isInstalled && (e.binaries[f.Location.Path].isShipped || slices.ContainsFunc(sources(), func(s string) bool {
		return loadsByHand().MatchString(s) && strings.Contains(strings.ToLower(s), stem)
	}))
}

// judgeLinked adds the device code of the libraries that modules load from outside the environment, such as a project's
// own in its build folder, or the system's cuBLAS.
func (e *examiner) judgeLinked(all []opened) {
	seen := map[string]bool{}
	for path := range e.binaries {
		seen[files.Real(path)] = true
	}
	var outside []string
	for _, o := range all {
		for _, library := range o.Libraries {
			if !seen[library.Real()] && archdb.SharedLibraryNamed(library.Name()).From != archdb.FromDriver {
				seen[library.Real()], outside = true, append(outside, library.Real())
			}
		}
	}
	if outside != nil {
		e.judge(outside, false)
	}
}
