//go:build torch

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTorchScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "scripts/torch", "DEV_TORCH")
}

func TestTorchLibrariesAgreeWithCuobjdump(t *testing.T) {
	t.Parallel()
	if n := agreeWithCuobjdump(newSandbox(t, "DEV_TORCH"), "--python python"); n < 20 {
		t.Errorf("only %d libraries were compared", n)
	}
}

// The two gaps in a healthy PyTorch are real: cuobjdump sees them too.
func TestTorchEnvironmentPasses(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TORCH")
	rows, status := s.verdicts("--target t4,a100,h100 --python python")
	gaps := slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return strings.HasSuffix(row, " native native native") })
	want := "[/lib/libcufile.so native native exempt:as-shipped /lib/libtorch_cuda.so exempt:as-shipped native native]"
	if got := strings.ReplaceAll(fmt.Sprint(gaps), tool(t, "DEV_TORCH"), ""); status != 0 || got != want {
		t.Errorf("status %d: %s", status, got)
	}
	if images := witness(t, tool(t, "DEV_TORCH")+"/lib/libcufile.so"); slices.Contains(images, "sm_90") {
		t.Errorf("cuFile has %v", images)
	}
}

func TestTorchFastCorpus(t *testing.T) {
	t.Parallel()
	newSandbox(t, "DEV_TORCH").sameAsNVCC("true", corpusLine+torchFlags+" -fatbin $TESTDATA/fast/gpu_kernel.cu"+gencodes(eightArchs...), "used: 4 trimmed, 3 shared")
}
