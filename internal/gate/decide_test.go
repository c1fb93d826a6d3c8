package gate

import (
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/verdict"
	"archc/internal/verify"
	"archc/plugins"
	"archc/plugins/projects"
)

// ran is the evidence of `archc run --target t4 -- COMMAND` in /w, with nothing found yet.
func ran(command string, changes ...func(*Evidence)) Evidence {
	args := strings.Fields(command)
	e := Evidence{
		Invocation: Invocation{Flags: []string{"--target", "t4"}, Command: args, Dir: "/w"},
		Targets:    []archdb.Target{archdb.Capability(75).Plain().Target()},
		Steps:      plugins.Steps(args, "/w"),
		Verdicts:   verify.Report{OK: true},
	}
	for _, change := range changes {
		change(&e)
	}
	return e
}

// made adds an output, which fails for the reason given, if any.
func made(path string, reason verdict.Reason) func(*Evidence) {
	return func(e *Evidence) {
		f := &verify.File{Binary: verify.Binary{Location: files.Location{Path: path}}, OK: reason == ""}
		f.Findings = []verdict.Finding{{Reason: reason}}
		e.Verdicts.Files = append(e.Verdicts.Files, f)
		e.Verdicts.OK = e.Verdicts.OK && f.OK
		e.HoldsCode, e.MadeAny = true, true
	}
}

func compiled(e *Evidence) { e.Events = append(e.Events, record.Event{Sources: []string{"/w/k.cu"}}) }

// known says what else is known of a failing file, and asks the plugins how to build it again.
func known(path string, f Failing) func(*Evidence) {
	return func(e *Evidence) {
		f.Recorded, f.Compiled = e.Failing[path].Recorded, e.Failing[path].Compiled
		e.Failing = map[string]Failing{path: f}
		for _, s := range e.Steps {
			if r, ok := plugins.RedoOf(s, append([]string{path}, f.StaleParts...)); ok {
				e.Redo = append(e.Redo, Redo{r, s})
			}
		}
	}
}

var written, older = Failing{IsWritten: true}, Failing{}

// fromSource says that the record names the source of what fails.
func fromSource(e *Evidence) {
	sources, f := []string{"/w/k.cu"}, e.Verdicts.Files[0]
	e.Entries = []record.Entry{{Source: sources[0]}}
	f.Findings[0].Sources = sources
	known := e.Failing[f.Location.Path]
	known.Recorded, known.Compiled = sources, Compiled(e.Events)
	e.Failing = map[string]Failing{f.Location.Path: known}
}

func catches(e *Evidence) { e.CatchNVCC = true }

func inFolder(f Folder) func(*Evidence) { return func(e *Evidence) { e.Folders = []Folder{f} } }

func ofProject(p Project) func(*Evidence) { return func(e *Evidence) { e.Projects = []Project{p} } }

func installed(d Installed) func(*Evidence) {
	return func(e *Evidence) { e.Installed = []Installed{d} }
}

// says is a cause's ID, and a part of its words.
type says struct {
	id    fix.ID
	words string
}

type decisionCase struct {
	evidence Evidence
	cause    says
	command  string
}

func checkDecisions(t *testing.T, outcome Outcome, cases map[string]decisionCase) {
	t.Helper()
	for name, c := range cases {
		d := Decide(c.evidence)
		x := list.FirstOr(d.Causes, fix.Problem{})
		isCause := x.ID == c.cause.id && strings.Contains(x.Text, c.cause.words)
		if d.Outcome != outcome || !isCause || x.Fix.Command.String() != c.command {
			t.Errorf("%s:\n got %d %s %s\nwant %d %v %s", name, d.Outcome, x.ID, x, outcome, c.cause, c.command)
		}
		if d.OK() != (outcome == Passed || outcome == NothingToJudge) || (x.ID == "") != x.Fix.IsZero() {
			t.Errorf("%s: OK is %v, and the fix %q", name, d.OK(), x.Fix)
		}
		if x.Fix.Command == c.evidence.Again(nil) {
			t.Errorf("%s: the fix is the command that failed", name)
		}
	}
}

func TestPassed(t *testing.T) {
	checkDecisions(t, Passed, map[string]decisionCase{
		"compiled now":     {evidence: ran("make", compiled, made("/w/libk.so", ""))},
		"compiled earlier": {evidence: ran("make", made("/w/libk.so", ""))},
	})
}

func TestNothingToJudge(t *testing.T) {
	checkDecisions(t, NothingToJudge, map[string]decisionCase{
		"configured":                    {evidence: ran("cmake -B b")},
		"cleaned":                       {evidence: ran("make clean")},
		"a goal that may only clean":    {evidence: ran("make deepclean")},
		"a script that ran a configure": {evidence: ran("./prepare.sh", func(e *Evidence) { e.Configured = true })},
	})
}

const again = "archc run --target t4 "

func TestWillNotRun(t *testing.T) {
	const lib, crate = "/w/libk.so", "/w/target/release/build/my-k-0123456789abcdef/out/"
	afresh := plugins.Folder{Compiler: "/cuda/bin/nvcc", Afresh: []string{"cmake", "-B", "/w/new"}}
	ops, fails, staleObject := &python.Distribution{Name: "ops"}, made(lib, verdict.NoImage),
		Failing{StaleParts: []string{"/w/k.o"}}
	tcnn := Folder{
		Folder: plugins.Folder{Configure: []string{"cmake", "/w/b"}}, UsesShim: true, Options: []projects.Option{
			{Project: "tcnn", Name: "ARCHS", Listed: []archdb.Arch{{Capability: 86}}},
		},
	}
	belowFloor := func(e *Evidence) { e.Unserved = []string{"/w/k.cu"} }
	checkDecisions(t, WillNotRun, map[string]decisionCase{
		"a fault that has its own fix": {evidence: ran("make", compiled, made(lib, verdict.Hollow))},
		"one that the shim has just compiled": {
			evidence: ran("make", compiled, made(lib, verdict.NeedsZstd), fromSource, known(lib, written)),
		},
		"a target that the shim left out": {
			ran("make", compiled, fails, fromSource, known(lib, written)), says{id: LeftOut}, "",
		},
		"a device link past the shim": {
			ran("make", compiled, made(lib, verdict.LostKernels), fromSource, known(lib, written)),
			says{PastTheShim, "a path of its own"}, again + "--catch-nvcc -- make -B",
		},
		"the bytes outrank a line that seems only to clean": {
			ran("make clean", compiled, fails, known(lib, written)), says{PastTheShim, "a path of its own"}, again +
				"--catch-nvcc -- make clean -B",
		},
		"nvcc is not caught twice": {
			ran("make", catches, fails, known(lib, written)), says{PastTheShim, "may be prebuilt"}, "",
		},
		"a folder that is fixed to the real nvcc": {
			ran("cmake --build b", fails, inFolder(Folder{Folder: afresh})), says{OtherCompiler, "/cuda/bin/nvcc"},
			again + "-- cmake -B new",
		},
		"such a folder, but the shim ran": {
			ran("cmake --build b", compiled, fails, inFolder(Folder{Folder: afresh}), known(lib, written)),
			says{PastTheShim, "a path of its own"}, "cmake --build b --target clean && " + again +
				"--catch-nvcc -- cmake --build b",
		},
		"stale objects, and the library that was linked from them": {
			ran("make", fails, known(lib, staleObject)), says{Stale, "files: k.o, libk.so"}, again + "-- make -B",
		},
		"a library that was linked again": {
			ran("nice make -j2", fails, known(lib, Failing{IsWritten: true, StaleParts: []string{"/w/k.o"}})),
			says{Stale, "files: k.o"}, again + "-- nice make -j2 -B",
		},
		"make inside a script": {
			ran("sh -c make;true", fails, known(lib, staleObject)), says{Stale, "files: k.o, libk.so"},
			"env MAKEFLAGS=-B " + again + "-- sh -c 'make;true'",
		},
		"a tool that archc does not know": {
			ran("frobnicate", fails, known(lib, staleObject)), says{Stale, "files: k.o, libk.so"}, "",
		},
		"a file that may be prebuilt": {
			ran("make", fails, known(lib, older)), says{id: NotWritten}, again + "-- make -B",
		},
		"one that make -B did not write": {
			ran("make -B", fails, known(lib, older)), says{id: NotItsOwn}, again + "--ignore libk.so -- make -B",
		},
		"one in ninja's folder": {
			ran("ninja", fails, known(lib, older)), says{id: NotWritten}, "ninja -C . -t clean && " + again +
				"-- ninja",
		},
		"one that is there after a clean": {
			ran("ninja", compiled, fails, known(lib, older), func(e *Evidence) { e.IsAllCompiled = true }),
			says{id: NotItsOwn}, again + "--ignore libk.so -- ninja",
		},
		"a stale one in ninja's folder": {
			ran("ninja", fails, fromSource, known(lib, older)), says{Stale, "files: libk.so"},
			"ninja -C . -t clean && " + again + "-- ninja",
		},
		"a cubin": {
			ran("make", made("/w/k.cubin", verdict.NoImage), known("/w/k.cubin", Failing{IsOneImage: true})),
			says{id: OneImage}, "",
		},
		"a crate's PTX, which follows the targets": {
			ran("cargo build -r", made(crate+"k.ptx", verdict.NoImage),
				known(crate+"k.ptx", Failing{IsOneImage: true})),
			says{id: OneImage}, "cargo clean --offline --manifest-path Cargo.toml --profile release -p my-k && " +
				again + "-- cargo build -r",
		},
		"a floor above the target": {
			ran("cmake --build b", fails, fromSource, belowFloor, inFolder(tcnn)),
			says{
				NotListed, "tcnn picks sources or macros by its ARCHS, which lacks sm_75",
			}, again + "-- cmake '-DARCHS=75;86' b && " + again + "-- cmake --build b",
		},
		"a floor, in a project that archc does not know": {
			ran("make", fails, fromSource, belowFloor), says{id: BelowFloor}, "",
		},
		"a wheel from an index": {
			ran("pip install ops", made("/site/ops/_C.so", verdict.NoImage), installed(Installed{Distribution: ops})),
			says{Prebuilt, "ops"}, again + "--from-source -- pip install ops --force-reinstall --no-deps",
		},
	})
}

func TestASwallowedFailureFailsTheBuild(t *testing.T) {
	refused := record.Event{Sources: []string{"/w/a.cu"}, Failed: true, Refusal: &fix.Problem{Text: "blamed"}}
	for name, c := range map[string]struct {
		events []record.Event
		ok     bool
	}{
		"archc's doing":           {[]record.Event{refused}, false},
		"the project's own":       {[]record.Event{{Sources: refused.Sources, Failed: true}}, true},
		"tried again":             {[]record.Event{refused, {Sources: refused.Sources}}, true},
		"another source compiled": {[]record.Event{refused, {Sources: []string{"/w/b.cu"}}}, false},
	} {
		for _, e := range []Evidence{ran("make", made("/w/libk.so", "")), ran("cmake -B b")} {
			if e.Events = c.events; Decide(e).OK() != c.ok {
				t.Errorf("%s, in %s: want %v", name, e.Command, c.ok)
			}
		}
	}
}

func TestNoDeviceCode(t *testing.T) {
	off := plugins.Folder{
		Marker: "/w/b/CMakeCache.txt", SwitchesOff: []plugins.Switch{
			{Name: "WITH_CUDA", Value: "OFF", TurnOn: []string{"cmake", "-DWITH_CUDA=ON", "/w/b"}},
		},
	}
	ops, fromWheel := &python.Distribution{Name: "ops"}, &python.Distribution{Name: "ops", Origin: "/w/ops.whl"}
	checkDecisions(t, NoDeviceCode, map[string]decisionCase{
		"an unknown tool is expected to build": {ran("frobnicate"), says{id: NothingSeen}, ""},
		"a configure that also compiled": {
			ran("./all.sh", compiled, func(e *Evidence) {
				e.Configured = true
			}), says{OutputsNotFound, "1 CUDA source"}, again + "--verify PATH -- ./all.sh",
		},
		"a compile that failed": {
			ran("make", func(e *Evidence) {
				e.Events = []record.Event{{Sources: []string{"k.cu"}, Failed: true}}
			}), says{id: CompilesFailed}, "",
		},
		"another environment": {ran("/usr/bin/sudo make"), says{BuildsElsewhere, "sudo"}, ""},
		"the project's switch": {
			ran("cmake --build b", inFolder(Folder{Folder: off})),
			says{
				SwitchedOff, "WITH_CUDA=OFF in b/CMakeCache.txt",
			}, again + "-- cmake -DWITH_CUDA=ON b && " + again + "-- cmake --build b",
		},
		"FORCE_CUDA=0": {
			ran("pip install .", func(e *Evidence) {
				e.ForceCUDAOff = true
			}), says{id: ForceCUDAOff}, "env -u FORCE_CUDA " + again + "-- pip install .",
		},
		"a setup.py that asks for a GPU": {
			ran("pip install .",
				ofProject(Project{Path: "/w", IsFolder: true, Recipe: "if torch.cuda.is_available():"})),
			says{AsksForGPU, "/w"}, "",
		},
		"one that also reads FORCE_CUDA": {
			ran("pip install .",
				ofProject(Project{Path: "/w", IsFolder: true, Recipe: "cuda.is_available() or FORCE_CUDA"})),
			says{id: NothingSeen}, "",
		},
		"installed already": {
			ran("pip install --no-deps ops", installed(Installed{Distribution: ops, WasThere: true})),
			says{AlreadyInstalled, "ops"}, again + "--from-source -- pip install --no-deps ops --force-reinstall",
		},
		"--from-source is not advised twice": {
			ran("pip install ops", installed(Installed{Distribution: ops}), func(e *Evidence) {
				e.FromSource = true
			}), says{id: NeverCalled}, "",
		},
		"a wheel named by its path": {
			ran("pip install ops", installed(Installed{Distribution: fromWheel})),
			says{Prebuilt, "ops"}, "",
		},
		"a fetched wheel": {ran("pip wheel ops"), says{id: Prebuilt}, again + "--from-source -- pip wheel ops"},
		"modules that setuptools kept": {
			ran("pip install .", ofProject(Project{Path: "/w", IsFolder: true, Kept: []string{"/w/build/lib/_C.so"}})),
			says{Stale, "files: build/lib/_C.so"}, "rm -f -- build/lib/_C.so && " + again + "-- pip install .",
		},
	})
}

func TestACauseExplainsOnlyWhatCompilingWouldCure(t *testing.T) {
	e := ran("make", compiled, made("/w/liba.so", verdict.NoImage), made("/w/libb.so", verdict.Hollow),
		made("/w/libc.so", ""))
	for i, want := range []bool{true, false, false} {
		if f := Decide(e).Report.Files[i]; (f.Findings[0].Cause != "") != want {
			t.Errorf("%s: want %v", f.Location, want)
		}
	}
}

func TestADependencysCodeIsNotTheBuilds(t *testing.T) {
	asked, dependency := &python.Distribution{Requested: true}, &python.Distribution{}
	both, events := []*python.Distribution{asked, dependency}, []record.Event{{}}
	for name, c := range map[string]struct {
		owner  *python.Distribution
		events []record.Event
		want   bool
	}{
		"its own":                  {asked, nil, true},
		"a dependency's":           {dependency, nil, false},
		"a dependency that it ran": {dependency, events, true},
	} {
		file := &verify.File{Binary: verify.Binary{Distribution: c.owner}}
		if HoldsCode(verify.Report{Missing: []*verify.File{file}}, both, c.events, nil) {
			t.Errorf("%s: what is missing counts as code", name)
		}
		if HoldsCode(verify.Report{Files: []*verify.File{file}}, both, c.events, nil) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}
