package projects

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/plugins"
)

func TestNoVariableReplacesAList(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "setup.py"), []byte(`os.environ.setdefault("TORCH_CUDA_ARCH_LIST", computed())`), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "b.sh"), []byte(`export CUDA_COMPUTE_CAP=${CUDA_COMPUTE_CAP:-80}`), 0o644); err != nil {
		t.Fatal(err)
	}
	const always = "CUDAARCHS CUPY_NVCC_GENERATE_CODE FLASH_ATTN_CUDA_ARCHS"
	for command, want := range map[string]string{
		"pip install tinycudann":                                    always,
		"pip install ops -Ccmake.define.TCNN_CUDA_ARCHITECTURES=86": always + " TCNN_CUDA_ARCHITECTURES",
		"cmake -B b":                            always + " TCNN_CUDA_ARCHITECTURES",
		"cmake -B b -DTORCH_CUDA_ARCH_LIST=8.6": always + " TCNN_CUDA_ARCHITECTURES TORCH_CUDA_ARCH_LIST",
		"sh " + dir + "/b.sh":                   "CUDAARCHS CUDA_COMPUTE_CAP CUPY_NVCC_GENERATE_CODE FLASH_ATTN_CUDA_ARCHS TCNN_CUDA_ARCHITECTURES",
		"./build.sh":                            always + " TCNN_CUDA_ARCHITECTURES",
		"pip install " + dir:                    always + " TORCH_CUDA_ARCH_LIST",
	} {
		steps := plugins.Steps(strings.Fields(command), "/w")
		if got := strings.Join(list.Distinct(See(steps, false).Spared), " "); got != want {
			t.Errorf("%s: got %s", command, got)
		}
		if got := See(steps, true).Spared; !slices.Equal(got, []string{"CUDAARCHS"}) {
			t.Errorf("%s, to prune: got %s", command, got)
		}
	}
}

func TestWhatGoesIntoAVariable(t *testing.T) {
	picky := t.TempDir()
	if err := os.WriteFile(picky+"/setup.py", []byte(`os.environ.setdefault("TORCH_CUDA_ARCH_LIST", "8.6")`), 0o644); err != nil {
		t.Fatal(err)
	}
	const cargo = "CUDA_COMPUTE_CAP"
	for _, c := range []struct{ targets, gpu, users, command, variable, want, exported string }{
		{"h100", "", "", "pip install ops", TorchList, "9.0+PTX", ":sm_90,compute_90:"},
		{"h100", "l4", "", "pip install ops", TorchList, "8.9+PTX;9.0+PTX", ":sm_90,compute_90:sm_89,compute_89:gpu"},
		{"h100", "l4", "8.0", "pip install ops", TorchList, "8.0;9.0+PTX", "sm_80:sm_90,compute_90"},
		{"h100", "l4", "", "pip install " + picky, TorchList, "8.6;9.0+PTX", ":sm_90,compute_90:sm_86:gpu"},
		{"a100", "", "Rubin", "pip install ops", TorchList, "Rubin;8.0", "sm_107,compute_107:sm_80"},
		{"t4", "", "", "nvcc -gencode arch=compute_75,code=sm_75", TorchList, "7.5+PTX", ""},
		{"h100", "", "", "cargo build", cargo, "90", ":sm_90,compute_90"},
		{"h100,b200", "", "", "cargo build", cargo, "89", ":sm_89,compute_89"},
		{"h100", "t4", "", "make", cargo, "75", ""},
	} {
		targets, _ := archdb.ParseTargets([]string{c.targets}, nil)
		gpus, _ := archdb.ParseTargets(strings.Fields(c.gpu), nil)
		variables, exports := Lists{
			Policy:  &policy.Policy{Targets: targets, PTX: policy.Fallback{Mode: policy.Highest}},
			Toolkit: nvcc.Assumed(archdb.NewCUDA(12, 9)), GPUs: gpus, Seen: See(plugins.Steps(strings.Fields(c.command), "/w"), false),
			Getenv: func(name string) string { return map[string]string{c.variable: c.users}[name] },
		}.Export()
		exports = list.Filter(exports, func(e rewrite.Export) bool { return e.Variable == c.variable })
		exported := strings.TrimPrefix(rewrite.ParseExports(exports.String()).String(), c.variable+":")
		if !slices.Contains(variables, Variable{c.variable, c.want}) || exported != c.exported {
			t.Errorf("%+v: got %v, %s", c, variables, exported)
		}
	}
}

func TestRefusedByTorch(t *testing.T) {
	l := Lists{Torch: []archdb.Arch{{Capability: 80}, {Capability: 120}}, Getenv: func(string) string { return "8.0+PTX 12.0f;80;Ampere" }}
	if refused, rest := l.RefusedByTorch(); fmt.Sprint(refused) != "[12.0f 80]" || rest != "8.0+PTX;Ampere" {
		t.Error(refused, rest)
	}
}
