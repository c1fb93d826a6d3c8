package projects

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"archc/archdb"
	"archc/plugins"
)

// tree writes files, given as name and content, into a new folder.
func tree(t *testing.T, pairs ...string) string {
	t.Helper()
	all := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		all[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, all); err != nil {
		t.Fatal(err)
	}
	return dir
}

func parseTargets(t *testing.T, names string) []archdb.Target {
	t.Helper()
	if names == "" {
		return nil
	}
	targets, err := archdb.ParseTargets([]string{names}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return targets
}

// expect compares a value as fmt prints it.
func expect(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestEveryVariableHasASyntax(t *testing.T) {
	for _, p := range known() {
		_, isList := syntaxes[p.Syntax]
		if hasSyntax := isList || p.Syntax == "oldest"; hasSyntax != (p.Variable != "") {
			t.Errorf("%s has the variable %q and the syntax %q", p.Names[0], p.Variable, p.Syntax)
		}
	}
}

func TestSupports(t *testing.T) {
	err := Supports("Flash_Attn", parseTargets(t, "sm_75,sm_90"))
	if err == nil || !strings.HasPrefix(err.Error(), "flash-attn needs sm_80 or newer, so it cannot run on sm_75") {
		t.Error(err)
	}
	expect(t, Supports("flash-attn", parseTargets(t, "sm_80")), "<nil>")
	expect(t, Supports("ops", parseTargets(t, "sm_50")), "<nil>")
}

func TestFromSource(t *testing.T) {
	always := FromSource(nil)
	if !slices.Contains(always, Variable{Name: "FLASH_ATTENTION_FORCE_BUILD", Value: "TRUE"}) {
		t.Error(always)
	}
	expect(t, FromSource([]string{"a", "b"})[len(always):], "[{PIP_NO_BINARY a,b} {UV_NO_BINARY_PACKAGE a b}]")
	expect(t, Downloads([]string{"ops", "mamba-ssm"}), "true")
	expect(t, Downloads([]string{"ops", "torch"}), "false")
}

func TestSupplyOf(t *testing.T) {
	vision := SupplyOf("torchvision")
	expect(t, []any{vision.WithTorch, vision.Backend, vision.CMakeSwitch}, "[true setuptools -DWITH_CUDA=ON]")
	llama := SupplyOf("llama_cpp_python")
	expect(t, []any{llama.Backend, llama.Switches}, "[scikit-build-core [CMAKE_ARGS=-DGGML_CUDA=on]]")
	expect(t, SupplyOf("apex").NotOnPyPI, "true")
	expect(t, SupplyOf("jax-cuda12-plugin").Published, "jax[cuda{major}] installs the one for that CUDA")
	expect(t, SupplyOf("ops").Published, "")
}

func TestSource(t *testing.T) {
	expect(t, Source("mmcv", "2.1.0+cu121"), "mmcv==2.1.0")
	expect(t, Source("ops", ""), "ops")
	expect(t, Source("torchvision", "0.20.1+cu121"), "git+https://github.com/pytorch/vision@v0.20.1")
	expect(t, Source("torchvision", "0.9.0a0+01dfa8e"), "git+https://github.com/pytorch/vision@01dfa8e")
	expect(t, Source("pytorch3d", "0.7.8"), "git+https://github.com/facebookresearch/pytorch3d@V0.7.8")
}

func TestABuildFoldersSwitchesAndOptions(t *testing.T) {
	f := plugins.Folder{
		Configure:   []string{"cmake", "b"},
		SwitchesOff: []plugins.Switch{{Name: "USE_CUDA"}},
		Settings:    map[string]string{"COMPUTE_BACKEND": "cpu", "COMPUTE_CAPABILITY": "86 75"},
	}
	expect(t, SwitchesOff(f), "[{USE_CUDA  []}]")
	expect(t, Options(f), "[]")

	f.Settings["bitsandbytes_SOURCE_DIR"] = "/src"
	expect(t, SwitchesOff(f), "[{COMPUTE_BACKEND cpu [cmake -DCOMPUTE_BACKEND=cuda b]} {USE_CUDA  []}]")
	expect(t, Options(f), "[{bitsandbytes COMPUTE_CAPABILITY [sm_75 sm_86]}]")

	f.Settings["COMPUTE_BACKEND"] = "CUDA"
	expect(t, SwitchesOff(f), "[{USE_CUDA  []}]")
}
