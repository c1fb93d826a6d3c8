package errlog

import (
	"regexp"
	"slices"
	"strings"

	"archc/internal/text"
)

// Trace is the software that a log passes through.
type Trace struct {
	Sites     []string       // the folders of Python's packages
	Packages  map[string]int // top-level names in lower case, each with its Log.LastIndex
	IsPython  bool           // the log has a traceback, or a path into Python's packages
	IsTorch   bool           // PyTorch reports the error
	IsInTorch bool           // the error happened while PyTorch loaded its own libraries
	CallsOwn  bool           // a package calls a compiled module of its own
	IsProgram bool           // the log comes from a program that is not Python
	Program   string         // that program's path, if the log has it
}

// The patterns for Log.words.
var (
	sitePath    = text.Pattern(`/[^\s'():]*/lib/python\d\.\d+t?/site-packages/`)
	programPath = text.Pattern(`([\w./~+@-]+): (?:error while loading shared libraries|symbol lookup error|` +
		`/\S+: version ')|\(0x[0-9a-f]+ in (\./[^\s)]+)\)`)
)

// The patterns for Log.lower, which has no spaces.
var (
	packageNames = []func() *regexp.Regexp{
		text.Pattern(`-packages/(\w+)[/.]`),
		text.Pattern(`\.egg(?:-tmp)?/(\w+)[/.]`),
		text.Pattern(`torch\.ops\.(\w+)\.`),
		text.Pattern(`run'(\w+)::`),
	}
	pythonSign  = text.Pattern(`-packages/|traceback\(mostrecent|\.py',line|\.py:\d|importerror|modulenotfounderror`)
	torchSign   = text.Pattern(`torch|runtimeerror:cuda(?:runtime)?error|c10::`)
	torchImport = text.Pattern(`fromtorch\._cimport|load_global_deps|torch/lib/[^:]*\.so[.\d]*:undefined`)
	ownCall     = text.Pattern(`(?:=|return)_c\.\w+\(|(?:ext_module|_ext|_cuda|_backend|_kernels?|_gpu)\.\w+\(|` +
		`torch\.ops\.(?:[^a]|a[^t])|(?:/_c|\.cpython-[\w-]+)\.so\)|errorin\w+(?:im2col|col2im)`)
	programSign = text.Pattern(`ggml|ollama|terminatecalledafterthrowing|errorwhileloadingsharedlibraries|` +
		`symbollookuperror|kokkos|panickedat`)
)

// Trace reads the log's paths, and its signs of Python, PyTorch and other programs.
func (l Log) Trace() Trace {
	const mostSites = 100
	bare, _, _ := strings.Cut(l.lower, "\n")
	words, lower := ends(l.words), ends(bare)
	t := Trace{
		Sites:     slices.Compact(sitePath().FindAllString(words, mostSites)),
		Packages:  map[string]int{},
		IsPython:  pythonSign().MatchString(lower),
		IsTorch:   torchSign().MatchString(lower),
		IsInTorch: torchImport().MatchString(lower),
		CallsOwn:  ownCall().MatchString(lower),
	}
	for _, expr := range packageNames {
		for _, at := range expr().FindAllStringSubmatchIndex(bare, -1) {
			name := bare[at[2]:at[3]]
			t.Packages[name] = max(t.Packages[name], at[0]+1)
		}
	}
	if !t.IsPython {
		if m := programPath().FindStringSubmatch(words); len(m) > 0 {
			t.Program = m[1] + m[2]
		}
		t.IsProgram = t.Program != "" || programSign().MatchString(lower)
	}
	return t
}

// Innermost returns the last package in the trace of which something holds, or "".
func (t Trace) Innermost(holds func(name string) bool) (innermost string) {
	for name, place := range t.Packages {
		if place > t.Packages[innermost] && holds(name) {
			innermost = name
		}
	}
	return innermost
}
