package errlog

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

// Trace is the software that a log passes through.
type Trace struct {
	Sites     []string       // the folders of Python's packages
	Packages  map[string]int // top-level names in lower case, each with the last place where the log has it
	IsPython  bool           // it has a traceback, or a path into Python's packages
	IsTorch   bool           // PyTorch reports the error
	IsInTorch bool           // it happened while PyTorch loaded its own libraries
	CallsOwn  bool           // a package calls a compiled module of its own
	IsProgram bool           // it comes from a program that is not Python
	Program   string         // that one's path, if the log has it
}

var (
	sitePath = text.Pattern(`/[^\s'():]*/lib/python\d\.\d+t?/site-packages/`)
	// packagePatterns find a top-level package in a squashed trace.
	packagePatterns = []func() *regexp.Regexp{
		text.Pattern(`-packages/(\w+)[/.]`), text.Pattern(`\.egg(?:-tmp)?/(\w+)[/.]`), text.Pattern(`torch\.ops\.(\w+)\.`), text.Pattern(`run'(\w+)::`),
	}
	pythonSign  = text.Pattern(`-packages/|traceback\(mostrecent|\.py',line|\.py:\d|importerror|modulenotfounderror`)
	torchSign   = text.Pattern(`torch|runtimeerror:cuda(?:runtime)?error|c10::`)
	torchImport = text.Pattern(`fromtorch\._cimport|load_global_deps|torch/lib/[^:]*\.so[.\d]*:undefined`)
	ownCall     = text.Pattern(`(?:=|return)_c\.\w+\(|(?:ext_module|_ext|_cuda|_backend|_kernels?|_gpu)\.\w+\(|torch\.ops\.(?:[^a]|a[^t])|(?:/_c|\.cpython-[\w-]+)\.so\)|errorin\w+(?:im2col|col2im)`)
	programSign = text.Pattern(`ggml|ollama|terminatecalledafterthrowing|errorwhileloadingsharedlibraries|symbollookuperror|kokkos|panickedat`)
	programPath = text.Pattern(`([\w./~+@-]+): (?:error while loading shared libraries|symbol lookup error|/\S+: version ')|\(0x[0-9a-f]+ in (\./[^\s)]+)\)`)
)

// Trace reads the log's paths.
func (l Log) Trace() Trace {
	const mostSites = 100
	bare, _, _ := strings.Cut(l.lower, "\n")
	head := ends(bare)
	t := Trace{Sites: slices.Compact(sitePath().FindAllString(ends(l.words), mostSites)), Packages: map[string]int{}, IsPython: pythonSign().MatchString(head)}
	for _, expr := range packagePatterns {
		for _, at := range expr().FindAllStringSubmatchIndex(bare, -1) {
			name := bare[at[2]:at[3]]
			t.Packages[name] = max(t.Packages[name], at[0]+1)
		}
	}
	if m := programPath().FindStringSubmatch(ends(l.words)); m != nil && !t.IsPython {
		t.Program = m[1] + m[2]
	}
	t.IsTorch, t.IsInTorch, t.CallsOwn = torchSign().MatchString(head), torchImport().MatchString(head), ownCall().MatchString(head)
	t.IsProgram = !t.IsPython && (t.Program != "" || programSign().MatchString(head))
	return t
}

// Innermost returns the last package in the trace of which something holds, or "".
func (t Trace) Innermost(holds func(name string) bool) string {
	names := slices.SortedFunc(maps.Keys(t.Packages), func(a, b string) int { return cmp.Compare(t.Packages[b], t.Packages[a]) })
	name, _ := list.Find(names, holds)
	return name
}

// ends cuts the middle out of a long log. Machines are described at its start, and errors at its end.
func ends(s string) string {
	const kept = 128 << 10
	if len(s) <= 2*kept {
		return s
	}
	return s[:kept] + " " + s[len(s)-kept:]
}
