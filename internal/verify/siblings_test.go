package verify

import (
	"testing"

	"archc/archdb"
	"archc/internal/files"
)

func TestSiblings(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"b/libbitsandbytes_cuda118.so", "b/libbitsandbytes_cuda128.so"}: true,
		{"t/_75_C.cpython-311.so", "t/_120_C.cpython-311.so"}:            true,
		{"o/cuda_v12/libggml.so", "o/cuda_v13/libggml.so"}:               true,
		{"k/sm90a/ops.so", "k/sm_100/ops.so"}:                            true,
		{"k/ops.so", "k/ops_hopper.so"}:                                  true,
		{"k/ops.cpython-311.so", "k/ops.cpython-312.so"}:                 false,
		{"k/head_64.so", "k/head_128.so"}:                                false,
		{"v/_fa2_C.so", "v/_fa3_C.so"}:                                   false,
		{"d/adam.so", "d/lion.so"}:                                       false,
	} {
		if (siblingKey(files.Location{Path: pair[0]}) == siblingKey(files.Location{Path: pair[1]})) != want {
			t.Errorf("%v: want %v", pair, want)
		}
	}
}

func TestGPUIn(t *testing.T) {
	for name, want := range map[string]archdb.Capability{
		"t/_75_C.cpython-311-x86_64-linux-gnu.so": 75, "sm90a/ops.so": 90, "b/lib_cuda120.so": 0,
		"x/_C.cpython-311-x86_64-linux-gnu.so": 0,
	} {
		if got := gpuIn(name); got != want {
			t.Errorf("%s: got %d", name, got)
		}
	}
}

func TestIsNamedFor(t *testing.T) {
	for path, want := range map[string]bool{
		"lib_cuda128.so": true, "lib_cuda120.so": false, "cuda_v12/lib.so": true, "cu13/lib.so": false,
		"_C_cu128.so": true, "cuda12/a/lib.so": false,
	} {
		if isNamedFor(files.Location{Path: path}, archdb.NewCUDA(12, 8)) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}
