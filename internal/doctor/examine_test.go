package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/remedy"
	"archc/internal/text"
)

// environment writes a site whose libraries are PTX text, which is the least that holds device code.
func environment(t *testing.T, archOf map[string]string) *python.Env {
	t.Helper()
	site := fstest.MapFS{"torch/version.py": {Data: []byte("__version__ = '2.8.0'\ncuda = '12.9'\n")}}
	for name, arch := range archOf {
		site[name+"/_C.so"] = &fstest.MapFile{Data: fmt.Appendf(nil, ".version 8.0\n.target %s\n.entry k() { bar.sync 0; ret; }\n", arch)}
		site[name+"-1.0.dist-info/METADATA"] = &fstest.MapFile{Data: []byte("Name: " + name + "\nVersion: 1.0\n")}
		site[name+"-1.0.dist-info/INSTALLER"] = &fstest.MapFile{Data: []byte("pip\n")}
		site[name+"-1.0.dist-info/RECORD"] = &fstest.MapFile{Data: []byte(name + "/_C.so,,\n")}
	}
	dir := filepath.Join(t.TempDir(), "a!b")
	if err := os.CopyFS(dir, site); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", "")
	t.Setenv("HOME", t.TempDir())
	return &python.Env{Interpreter: "/venv/bin/python", Sites: []string{dir}}
}

func TestExamineSortsFilesIntoPackages(t *testing.T) {
	env := environment(t, map[string]string{"torch": "sm_70", "nvidia_extra": "sm_70", "fits": "sm_70", "ops": "sm_90"})
	m := Examine(Request{Policy: &policy.Policy{Targets: targets(t, "t4")}, Named: true, Python: env})
	got := list.Map(m.Packages, func(p *Package) string { return fmt.Sprint(p, " ", len(p.Files), " ", p.Verdict(0), " ", p.Holds) })
	if want := []string{"torch 2.8.0 2 jit []", "fits 1.0 1 jit [compute_70]", "ops 1.0 1 fail [compute_90]"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	const want = "archc run --from-source -- /venv/bin/python -m pip install --force-reinstall --no-deps ops==1.0"
	if got := m.Packages[2].Way.Fix(remedy.Wanted{Toolkit: nvcc.Assumed(archdb.NewCUDA(11, 0))}).Command.String(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLocalGPUsJoinThePolicysTargets(t *testing.T) {
	if got := text.List(joinTargets(targets(t, "t4@535"), targets(t, "t4,t4@470,h100"))); got != "t4@535, t4@470, h100" {
		t.Error(got)
	}
}
