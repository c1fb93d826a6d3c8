package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"archc/archdb"
	"archc/archdb/list"
	"archc/plugins"
)

func TestNoVariableReplacesAList(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "setup.py"), []byte(`os.environ.setdefault("TORCH_CUDA_ARCH_LIST", "7.0;8.0")`), 0o644); err != nil {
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
		if got := strings.Join(list.Distinct(Spared(steps, false)), " "); got != want {
			t.Errorf("%s: got %s", command, got)
		}
		if got := Spared(steps, true); !slices.Equal(got, []string{"CUDAARCHS"}) {
			t.Errorf("%s, to prune: got %s", command, got)
		}
	}
}

func TestDefaultsInSetupPy(t *testing.T) {
	for code, want := range map[string]bool{
		`os.environ.get('X', '8.0;8.6')`: true, `os.getenv("X", ARCHS)`: true, `os.getenv("X") or "8.0"`: true, `os.environ["X"] = "8.0"`: true,
		`os.getenv("X", "") != ""`: false, `os.environ.get("X", None)`: false, `os.getenv("X") or has_gpu()`: false, `# os.getenv("X", "8.0")`: false,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "setup.py"), []byte(code), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := readDefaults(plugins.Steps([]string{"pip", "install", dir}, dir)[0]).has("X"); got != want {
			t.Errorf("%s: got %v", code, got)
		}
	}
}

func TestRefusedByTorch(t *testing.T) {
	l := Lists{Torch: []archdb.Arch{{Capability: 80}, {Capability: 120}}, Getenv: func(string) string { return "8.0+PTX 12.0f;80;Ampere" }}
	if refused, rest := l.RefusedByTorch(); fmt.Sprint(refused) != "[12.0f 80]" || rest != "8.0+PTX;Ampere" {
		t.Error(refused, rest)
	}
}
