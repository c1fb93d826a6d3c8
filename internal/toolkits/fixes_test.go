package toolkits

import (
	"testing"

	"archc/archdb"
	"archc/compiler/nvcc"
)

func TestFixes(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{InstallCommand(archdb.NewCUDA(12, 4)).String(), "archc toolkit install 12.4"},
		{InstallCommand(archdb.NewCUDA(11, 8)).String(), ""},
		{
			FromNVIDIA("install it", archdb.NewCUDA(11, 8)).String(),
			"install it: CUDA 11.8 is at developer.nvidia.com/cuda-toolkit-archive",
		},
		{
			Use(nvcc.Toolkit{NVCC: "/my cuda/bin/nvcc"}).String(),
			`export CUDA_HOME='/my cuda'; export PATH="$CUDA_HOME/bin:$PATH"`,
		},
		{
			UseGCC(12).String(),
			`export CC=gcc-12 CXX=g++-12 CUDAHOSTCXX=g++-12 NVCC_APPEND_FLAGS="${NVCC_APPEND_FLAGS:-} -ccbin g++-12"`,
		},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}
