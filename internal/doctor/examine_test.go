package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/remedy"
	"archc/internal/text"
	"archc/testdata/fixture"
)

// environment writes a site whose libraries are PTX text, which is the least that holds device code.
func environment(t *testing.T, archOf map[string]string) *python.Env {
	t.Helper()
	site := fixture.Files{"torch/version.py": "__version__ = '2.8.0'\ncuda = '12.9'\n"}
	for name, arch := range archOf {
		site[name+"/_C.so"] = ".version 8.0\n.target " + arch + "\n.entry k() { bar.sync 0; ret; }\n"
		site[name+"-1.0.dist-info/METADATA"] = "Name: " + name + "\nVersion: 1.0\n"
		site[name+"-1.0.dist-info/INSTALLER"] = "pip\n"
		site[name+"-1.0.dist-info/RECORD"] = name + "/_C.so,,\n"
	}
	dir := filepath.Join(t.TempDir(), "a!b")
	site.Write(t, dir)
	t.Setenv("PATH", "")
	t.Setenv("HOME", t.TempDir())
	return &python.Env{Interpreter: "/venv/bin/python", Sites: []string{dir}}
}

func TestExamineSortsFilesIntoPackages(t *testing.T) {
	env := environment(t, map[string]string{"torch": "sm_70", "nvidia_extra": "sm_70", "fits": "sm_70", "ops": "sm_90"})
	p := &policy.Policy{Targets: fixture.Targets(t, "t4"), AllowJIT: true}
	m := Examine(Request{Policy: p, Named: true, Python: env})
	got := list.Map(diagnose(m).Packages, func(row packageJSON) string { return fmt.Sprint(row) })
	want := []string{"{torch 2.8.0 [jit] [] 2}", "{fits 1.0 [jit] [compute_70] 1}", "{ops 1.0 [fail] [compute_90] 1}"}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	if m.Packages[0].Origin != nil || m.Packages[1].Origin != nil {
		t.Error("the origin of a sound package was read")
	}
	const rebuild = "archc run --from-source -- /venv/bin/python -m pip install --force-reinstall --no-deps ops==1.0"
	wanted := remedy.Wanted{Toolkit: nvcc.Assumed(archdb.NewCUDA(11, 0))}
	if got := m.Packages[2].Origin.Fix(wanted).Command.String(); got != rebuild {
		t.Errorf("got %s, want %s", got, rebuild)
	}
}

func TestLocalGPUsJoinThePolicysTargets(t *testing.T) {
	joined := joinTargets(fixture.Targets(t, "t4@535"), fixture.Targets(t, "t4,t4@470,h100"))
	if got := text.List(joined); got != "t4@535, t4@470, h100" {
		t.Error(got)
	}
}
