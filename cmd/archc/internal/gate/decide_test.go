package gate

import (
	"reflect"
	"strings"
	"testing"

	"archc/archdb"
	"archc/archdb/files"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/record"
	"archc/compiler/verify"
	"archc/plugins"
	"archc/plugins/build"
	"archc/plugins/python"
)

// ran is the evidence of `archc run --target t4 -- COMMAND` in /w, with nothing found yet.
func ran(command string, changes ...func(*Evidence)) Evidence {
	args := strings.Fields(command)
	e := Evidence{
		Invocation: Invocation{Flags: []string{"--target", "t4"}, Command: args, Dir: "/w"},
		Targets:    []archdb.Target{archdb.Capability(75).Plain().Target()},
		Steps:      plugins.Steps(args, "/w"),
		Verdicts:   &survey.Report{OK: true},
	}
	for _, change := range changes {
		change(&e)
	}
	return e
}

// made adds an output, which fails for the reason given, if any.
func made(path string, reason verify.Reason, members ...string) func(*Evidence) {
	return func(e *Evidence) {
		f := &survey.File{Location: files.Location{Path: path, Members: members}, OK: reason == ""}
		f.Findings = []verify.Finding{{Reason: reason}}
		e.Verdicts.Files = append(e.Verdicts.Files, f)
		e.Verdicts.OK = e.Verdicts.OK && f.OK
		e.HoldsCode, e.MadeAny = true, true
	}
}

func compiled(e *Evidence) { e.Events = append(e.Events, record.Event{Sources: []string{"/w/k.cu"}}) }

func stale(objects ...string) func(*Evidence) {
	return func(e *Evidence) { e.StaleObjects = objects }
}

func wrote(path string) func(*Evidence) {
	return func(e *Evidence) { e.Written = map[string]bool{path: true} }
}

func inFolder(f Folder) func(*Evidence) { return func(e *Evidence) { e.Folders = []Folder{f} } }

func ofProject(p Project) func(*Evidence) { return func(e *Evidence) { e.Projects = []Project{p} } }

func installed(d Installed) func(*Evidence) {
	return func(e *Evidence) { e.Installed = []Installed{d} }
}

type decisionCase struct {
	evidence Evidence
	cause    Cause
	command  string
}

func checkDecisions(t *testing.T, outcome Outcome, cases map[string]decisionCase) {
	t.Helper()
	for name, c := range cases {
		d := Decide(c.evidence)
		if d.Outcome != outcome || !reflect.DeepEqual(d.Cause, c.cause) || d.Fix.Command.String() != c.command {
			t.Errorf("%s:\n got %d %#v %s\nwant %d %#v %s", name, d.Outcome, d.Cause, d.Fix.Command, outcome, c.cause, c.command)
		}
		if d.OK() != (outcome == Passed || outcome == NothingToJudge) || (d.Cause == nil) != d.Fix.IsZero() {
			t.Errorf("%s: OK is %v, and the fix %q", name, d.OK(), d.Fix)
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
	afresh := build.Folder{Compiler: "/cuda/bin/nvcc", Afresh: []string{"cmake", "-B", "/w/new"}}
	ops := &python.Distribution{Name: "ops"}
	checkDecisions(t, WillNotRun, map[string]decisionCase{
		"a fault that has its own fix": {evidence: ran("make", compiled, made("/w/libk.so", verify.Hollow))},
		"the bytes outrank a line that seems only to clean": {
			ran("make clean", compiled, made("/w/libk.so", verify.NoImage)), PastTheShim{}, "",
		},
		"a folder that is fixed to the real nvcc": {
			ran("cmake --build b", made("/w/b/libk.so", verify.NoImage), inFolder(Folder{Folder: afresh})),
			OtherCompiler{"/cuda/bin/nvcc"}, again + "-- cmake -B new",
		},
		"such a folder, but the shim ran": {
			ran("cmake --build b", compiled, made("/w/b/libk.so", verify.NoImage), inFolder(Folder{Folder: afresh})), PastTheShim{}, "",
		},
		"stale objects, and the library that was linked from them": {
			ran("make", made("/w/libk.so", verify.NoImage), stale("/w/k.o")),
			Stale{Files: []string{"k.o", "libk.so"}}, "rm -f -- k.o libk.so && " + again + "-- make",
		},
		"a library that was linked again stays": {
			ran("make", made("/w/libk.so", verify.NoImage), stale("/w/k.o"), wrote("/w/libk.so")),
			Stale{Files: []string{"k.o"}}, "rm -f -- k.o && " + again + "-- make",
		},
		"a library that the build may not be able to make stays": {
			ran("make", made("/w/libvendor.so", verify.NoImage)), PastTheShim{}, "",
		},
		"a ! in a folder's name": {
			ran("make", made("/w/a!b/app", verify.NoImage)), Stale{Files: []string{"a!b/app"}}, "rm -f -- 'a!b/app' && " + again + "-- make",
		},
		"a member stands for its archive": {
			ran("make", made("/w/libk.a", verify.NoImage, "k.o"), stale("/w/k.o")),
			Stale{Files: []string{"k.o", "libk.a"}}, "rm -f -- k.o libk.a && " + again + "-- make",
		},
		"a wheel from an index": {
			ran("pip install ops", made("/site/ops/_C.so", verify.NoImage), installed(Installed{Distribution: ops})),
			Prebuilt{"ops"}, again + "--from-source -- pip install ops --force-reinstall --no-deps",
		},
	})
}

func TestNoDeviceCode(t *testing.T) {
	off := build.Folder{Marker: "/w/b/CMakeCache.txt", SwitchesOff: []build.Switch{{Name: "WITH_CUDA", TurnOn: []string{"cmake", "-DWITH_CUDA=ON", "/w/b"}}}}
	ops, fromWheel := &python.Distribution{Name: "ops"}, &python.Distribution{Name: "ops", Origin: "/w/ops.whl"}
	source := build.Rebuild{Command: []string{"pip", "install", "ops==1"}, FromSource: true}
	checkDecisions(t, NoDeviceCode, map[string]decisionCase{
		"an unknown tool is expected to build": {ran("frobnicate"), NeverCalled{}, ""},
		"a configure that also compiled": {
			ran("./all.sh", compiled, func(e *Evidence) { e.Configured = true }), OutputsNotFound{1}, again + "--verify PATH -- ./all.sh",
		},
		"a failed compile is no compile": {
			ran("make", func(e *Evidence) { e.Events = []record.Event{{Sources: []string{"k.cu"}, Failed: true}} }), NeverCalled{}, "",
		},
		"another environment": {ran("/usr/bin/sudo make"), BuildsElsewhere{"sudo"}, ""},
		"the project's switch": {
			ran("cmake --build b", inFolder(Folder{Folder: off})),
			SwitchedOff{"WITH_CUDA", off.Marker}, again + "-- cmake -DWITH_CUDA=ON b && " + again + "-- cmake --build b",
		},
		"FORCE_CUDA=0": {
			ran("pip install .", func(e *Evidence) { e.ForceCUDAOff = true }), ForceCUDAOff{}, "env -u FORCE_CUDA " + again + "-- pip install .",
		},
		"a setup.py that asks for a GPU": {
			ran("pip install .", ofProject(Project{Path: "/w", IsFolder: true, Recipe: "if torch.cuda.is_available():"})), AsksForGPU{"/w"}, "",
		},
		"one that also reads FORCE_CUDA": {
			ran("pip install .", ofProject(Project{Path: "/w", IsFolder: true, Recipe: "cuda.is_available() or FORCE_CUDA"})), NeverCalled{}, "",
		},
		"installed already": {
			ran("pip install --no-deps ops", installed(Installed{Distribution: ops, WasThere: true})),
			AlreadyInstalled{"ops"}, again + "--from-source -- pip install --no-deps ops --force-reinstall",
		},
		"--from-source is not advised twice": {
			ran("pip install ops", installed(Installed{Distribution: ops}), func(e *Evidence) { e.FromSource = true }), NeverCalled{}, "",
		},
		"a wheel named by its path": {
			ran("pip install ops", installed(Installed{Distribution: fromWheel, Rebuild: source})),
			Prebuilt{"ops"}, "archc run --target sm_75 --from-source -- pip install ops==1",
		},
		"a fetched wheel": {ran("pip wheel ops"), Prebuilt{}, again + "--from-source -- pip wheel ops"},
		"modules that setuptools kept": {
			ran("pip install .", ofProject(Project{Path: "/w", IsFolder: true, Kept: []string{"/w/build/lib/_C.so"}})),
			Stale{BySetuptools: true, Files: []string{"build/lib/_C.so"}}, "rm -f -- build/lib/_C.so && " + again + "-- pip install .",
		},
	})
}

func TestACauseExplainsOnlyWhatCompilingWouldCure(t *testing.T) {
	e := ran("make", compiled, made("/w/liba.so", verify.NoImage), made("/w/libb.so", verify.Hollow), made("/w/libc.so", ""))
	for i, want := range []bool{true, false, false} {
		if f := e.Verdicts.Files[i]; Decide(e).Explains(f, f.Findings[0]) != want {
			t.Errorf("%s: want %v", f.Location, want)
		}
	}
}

func TestADependencysCodeIsNotTheBuilds(t *testing.T) {
	asked, dependency := &python.Distribution{Requested: true}, &python.Distribution{}
	both, events := []*python.Distribution{asked, dependency}, []record.Event{{}}
	for name, c := range map[string]struct {
		file   survey.File
		events []record.Event
		want   bool
	}{
		"its own":                  {survey.File{Package: asked}, nil, true},
		"a dependency's":           {survey.File{Package: dependency}, nil, false},
		"a dependency that it ran": {survey.File{Package: dependency}, events, true},
		"no file":                  {survey.File{IsStandIn: true}, events, false},
	} {
		if HoldsCode(&survey.Report{Files: []*survey.File{&c.file}}, both, c.events) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}
