package buildenv

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"archc/compiler/mirror"
	"archc/internal/files"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/ui"
	"archc/plugins"
	"archc/plugins/projects"
	"archc/testdata/fixture"
)

// enterMachine makes up a machine with CUDA 12.9, no GPU and no other variables, and goes into an empty project.
func enterMachine(t *testing.T) {
	home := files.Real(t.TempDir())
	fixture.Files{
		"cuda/bin/nvcc":               "#!/bin/sh\necho release 12.9, V12.9.86 sm_75 sm_80 sm_90\n",
		"cuda/include/cuda_runtime.h": "",
	}.Write(t, home)
	t.Chdir(t.TempDir())
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "") // so that it is put back
		fixture.Check(t, os.Unsetenv(name))
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", filepath.Join(home, "cuda/bin"))
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	t.Setenv("ARCHC_TOOLKIT", "installed")
}

func buildFor(t *testing.T, targets string) *Build {
	p, err := policy.Load(policy.Sources{Pins: policy.Pins{"ARCHC_TARGETS": targets}})
	fixture.Check(t, err)
	b, err := New(p, Purpose{}, ui.Printer{Out: io.Discard})
	fixture.Check(t, err)
	return b
}

func valuesOf(variables []projects.Variable) map[string]string {
	values := map[string]string{}
	for _, v := range variables {
		values[v.Name] = v.Value
	}
	return values
}

func TestTheEnvironmentLeadsToTheShim(t *testing.T) {
	enterMachine(t)
	t.Setenv("MAX_JOBS", "7")
	t.Setenv("ARCHC_LOG", "log")
	b := buildFor(t, "t4,h100")
	fixture.Check(t, b.Check())
	e, err := b.Environment(Options{Steps: []plugins.Step{{Dir: "."}}, FromSource: true})
	fixture.Check(t, err)
	values := valuesOf(e.Variables)
	for name, want := range map[string]string{
		"CUDA_HOME": string(e.Mirror), "CUDACXX": e.Mirror.NVCC(), "ARCHC_NVCC": b.Toolkit.NVCC,
		"MAX_JOBS": "7", "ARCHC_LOG": files.Abs("log"), forceCUDA: "1", projects.TorchList: "7.5;9.0+PTX",
	} {
		fixture.WantEqual(t, name, values[name], want)
	}
	fixture.WantEqual(t, "the list is known as archc's",
		strings.Contains(values[record.ExportsVariable], "sm_75"), true)
	fixture.WantEqual(t, "the fingerprint", e.Fingerprint, b.Fingerprint()+"from source\n")
	fixture.WantEqual(t, "besides CUDA_HOME", valuesOf(b.BesidesHome(e.Mirror, python.Torch{}))[forceCUDA], "1")
}

func TestATargetThatTheToolkitCannotServeIsRefused(t *testing.T) {
	enterMachine(t)
	fixture.WantEqual(t, "refused", buildFor(t, "sm_35").Check() != nil, true)
}

func TestACMakeFolderKeepsItsShimAndGetsNewTargets(t *testing.T) {
	enterMachine(t)
	folder := files.Abs(".")
	fixture.Files{"CMakeCache.txt": "", "archc.toml": ""}.Write(t, folder)
	first, err := buildFor(t, "t4").Mirror("")
	fixture.Check(t, err)
	second, err := buildFor(t, "h100").Mirror("")
	fixture.Check(t, err)
	for current, want := range map[string]mirror.Mirror{"": second, first.NVCC() + ";-flag": first} {
		m, err := AdoptCMakeFolder(folder, second.Own("toolchain.cmake"), current)
		fixture.Check(t, err)
		fixture.WantEqual(t, "the mirror", m, want)
		pins, err := mirror.PinsOf(m.NVCC(), folder)
		fixture.Check(t, err)
		fixture.WantEqual(t, "the targets", pins["ARCHC_TARGETS"], "h100")
	}
	watched, err := PolicyToWatch(folder, first.NVCC())
	fixture.Check(t, err)
	fixture.WantEqual(t, "the policy to watch", watched, files.Abs("archc.toml"))
}

func TestTheShimTakesOnlyNVCCsPlace(t *testing.T) {
	for value, want := range map[string]string{
		"": "/my shim", "/cuda/bin/nvcc": "/my shim", "ccache nvcc -O3": "ccache '/my shim' -O3", "clang++": "clang++",
	} {
		fixture.WantEqual(t, value, withShim(value, "/my shim"), want)
	}
}

func TestEachShellsSyntax(t *testing.T) {
	t.Setenv("PATH", "/bin")
	for name, want := range map[string]string{
		"BASH":       "export A='it'\\''s $x'\nexport PATH=/m:\"$PATH\"\n",
		"fish":       "set -gx A 'it\\'s $x';\nset -gx PATH '/m' $PATH;\n",
		"dockerfile": "ENV A=\"it's \\$x\"\nENV PATH=\"/m:$PATH\"\n",
		"github":     "A=it's $x\nPATH=/m:/bin\n",
	} {
		shell, err := ShellNamed(name)
		fixture.Check(t, err)
		script, err := shell.Script([]projects.Variable{{Name: "A", Value: "it's $x"}}, "/m")
		fixture.Check(t, err)
		fixture.WantEqual(t, name, script, want)
		_, err = shell.Script(nil, "/two\nlines")
		fixture.WantEqual(t, name+" refuses a control character", err != nil, true)
	}
}
