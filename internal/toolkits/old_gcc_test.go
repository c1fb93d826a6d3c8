package toolkits

import (
	"testing"

	"archc/archdb"
	"archc/compiler/nvcc"
)

func TestWithOldGCC(t *testing.T) {
	release := archdb.ParseTorchRelease("2.8.0")
	withTorch := Needs{Torch: archdb.NewCUDA(12, 9), Release: release}
	oldest := release.Compiler().GCC
	for _, c := range []struct {
		why   string
		needs Needs
		gcc   int
		isOld bool
	}{
		{"older than PyTorch asks", withTorch, oldest - 1, true},
		{"just new enough", withTorch, oldest, false},
		{"not GCC", withTorch, 0, false},
		{"PyTorch is not for CUDA", Needs{Release: release}, oldest - 1, false},
	} {
		k, isOld := c.needs.WithOldGCC(Toolkit{Compiler: nvcc.Host{GCC: c.gcc}})
		if isOld != c.isOld || k.CanCompile() == c.isOld {
			t.Errorf("%s: got %v, %v", c.why, isOld, k.CompilerErr)
		}
	}
}
