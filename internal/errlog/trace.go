package errlog

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
	"archc/plugins/projects"
)

// Trace is the software that a log passes through.
type Trace struct {
	Sites     []string       // the folders of Python's packages
	Packages  map[string]int // top-level names in lower case, each with its place: the greater, the further in
	IsPython  bool           // the log has a traceback, or a path into Python's packages
	IsTorch   bool           // PyTorch reports the error
	IsInTorch bool           // the error happened while PyTorch loaded its own libraries
	CallsOwn  bool           // a package calls a compiled module of its own
	IsProgram bool           // the log comes from a program that is not Python
	Program   string         // that program's path, if the log has it

	Python archdb.PythonRelease // by the path of the first package
}

// The patterns for passage.words.
var (
	sitePath    = text.Pattern(`/[^\s'():]*/lib/python\d\.\d+t?/site-packages/`)
	pythonPath  = text.Pattern(`/python(\d\.\d+)t?/(?:site|dist)-packages/`)
	programPath = text.Pattern(`([\w./~+@-]+): (?:error while loading shared libraries|symbol lookup error|` +
		`/\S+: version ')|\(0x[0-9a-f]+ in (\./[^\s)]+)\)`)
)

// The patterns for passage.lower, which has no spaces.
var (
	packageNames = []func() *regexp.Regexp{
		text.Pattern(`-packages/(\w+)[/.]`),
		text.Pattern(`\.egg(?:-tmp)?/(\w+)[/.]`),
		text.Pattern(`torch\.ops\.(\w+)\.`),
		text.Pattern(`run'(\w+)::`),
		// An exception of its own.
		text.Pattern(`(onnxruntime|jaxlib|jax|cupy_backends|cupy)\.[\w.]+(?:error|exception|fail):`),
		text.Pattern(`\[(onnxruntime)error\]`),
	}
	// folder is a part of any path to a source. It names a package only if that is known to have device code.
	folder = text.Pattern(`/[\w/.+-]+\.(?:py',line|cuh?:\d|cpp:\d|so:undefined)`)
	// passesOn is a part of PyTorch that only calls other code.
	passesOn = text.Pattern(
		`^torch/+(?:_ops\.py|autograd/|_library/|utils/_contextlib|(?:cuda/)?amp/|_dynamo/eval_frame)`)

	pythonSign = text.Pattern(`-packages/|traceback\(mostrecent|\.py',line|\.py:\d|importerror|modulenotfounderror|` +
		`pip3?install|acceleratorerror|\+cu1\d\d`)
	torchSign   = text.Pattern(`torch|runtimeerror:cuda(?:runtime)?error|acceleratorerror|c10::|\.\d\+cu1\d\d`)
	torchImport = text.Pattern(`fromtorch\._cimport|load_global_deps|torch/lib/[^:/]*\.so[.\d]*:undefined|` +
		`/torch/__init__\.py',line\d+,in<module>(?:import|os)error`)
	ownCall = text.Pattern(`(?:=|return)_c\.\w+\(|(?:ext_module|_ext|_cuda|_backend|_kernels?|_gpu)\.\w+\(|` +
		`torch\.ops\.(?:[^a]|a[^t])|(?:/_c|\.cpython-[\w-]+)\.so\)|errorin\w+(?:im2col|col2im)`)
	cudaSource  = text.Pattern(`/[\w/.+-]+\.cuh?\b`)
	torchSource = text.Pattern(`/(?:aten|c10|caffe2|thc\w*|(?:py)?torch)/`)
	programSign = text.Pattern(`ggml|ollama|terminatecalledafterthrowing|errorwhileloadingsharedlibraries|` +
		`symbollookuperror|kokkos|panickedat`)
)

// Trace reads the log's paths, and its signs of Python, PyTorch and other programs. The packages that it names only
// after an error, as a report of the environment does, count as outermost.
func (p passage) Trace(of Match) Trace {
	const mostSites = 100
	bare, _, _ := strings.Cut(p.lower, "\n")
	words, lower := ends(p.words), ends(bare)
	t := Trace{
		Sites:     slices.Compact(sitePath().FindAllString(words, mostSites)),
		Packages:  map[string]int{},
		IsPython:  pythonSign().MatchString(lower),
		IsTorch:   torchSign().MatchString(lower),
		IsInTorch: torchImport().MatchString(lower),
		CallsOwn:  ownCall().MatchString(lower) || p.namesOwnSource(of),
	}
	if m := pythonPath().FindStringSubmatch(words); len(m) > 0 {
		t.Python = archdb.ParsePythonRelease(m[1])
	}
	mentions := packagesIn(bare)
	end := p.endOfLine(of.At)
	if !slices.ContainsFunc(mentions, func(m mention) bool { return m.place < end }) { // the error is in a title
		end = len(bare) + 1
	}
	for _, m := range mentions {
		if m.place >= end {
			m.place = 1
		}
		t.Packages[m.name] = max(t.Packages[m.name], m.place)
	}
	if !t.IsPython {
		if m := programPath().FindStringSubmatch(words); len(m) > 0 {
			t.Program = m[1] + m[2]
		}
		t.IsProgram = t.Program != "" || programSign().MatchString(lower)
	}
	return t
}

// namesOwnSource reports whether an error's line goes on to name a CUDA source that is not PyTorch's.
func (p passage) namesOwnSource(of Match) bool {
	if of.At == 0 {
		return false
	}
	source := cudaSource().FindString(p.lower[of.At-1 : p.endOfLine(of.At)])
	return source != "" && !torchSource().MatchString(source)
}

// mention is a package's name at a place in the log.
type mention struct {
	name  string
	place int
}

func packagesIn(lower string) (all []mention) {
	for _, expr := range packageNames {
		for _, at := range expr().FindAllStringSubmatchIndex(lower, -1) {
			m := mention{name: archdb.MainPackage(lower[at[2]:at[3]]), place: at[0] + 1}
			if passesOn().MatchString(lower[at[2]:min(len(lower), at[2]+40)]) {
				m.place = 1
			}
			all = append(all, m)
		}
	}
	const mostPaths = 1000
	for _, at := range folder().FindAllStringIndex(lower, mostPaths) {
		path := lower[at[0]:at[1]]
		name, isKnown := list.Find(strings.Split(path, "/"), HasDeviceCode)
		if isKnown && !strings.Contains(path, "-packages/") {
			all = append(all, mention{name: name, place: at[0] + 1})
		}
	}
	return all
}

// HasDeviceCode reports whether a Python package is known to have kernels of its own, beside PyTorch's.
func HasDeviceCode(name string) bool {
	known := projects.SupplyOf(name)
	return archdb.NeedsCUDA(name) || known.Published != "" || known.Wheels != ""
}

// Innermost returns the last package in the trace of which something holds, or "".
func (t Trace) Innermost(holds func(name string) bool) (innermost string) {
	for _, name := range slices.Sorted(maps.Keys(t.Packages)) {
		if t.Packages[name] > t.Packages[innermost] && holds(name) {
			innermost = name
		}
	}
	return innermost
}
