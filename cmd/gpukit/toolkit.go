package main

import (
	"os"
	"path/filepath"

	"archc/archdb"
)

// toolkit is one of the toolkits that ./dev installs.
type toolkit struct {
	variable string // in which ./dev names its folder
	cuda     archdb.CUDA
}

var (
	oldest = toolkit{variable: "DEV_CUDA_12_0", cuda: archdb.NewCUDA(12, 0)}
	usual  = toolkit{variable: "DEV_TOOLS", cuda: archdb.NewCUDA(12, 9)}
	newest = toolkit{variable: "DEV_CUDA_13_2", cuda: archdb.NewCUDA(13, 2)}
)

func (t toolkit) path(name string) string { return filepath.Join(os.Getenv(t.variable), name) }

func (t toolkit) builds(arch archdb.Arch) bool { return t.cuda.Builds(arch) == archdb.Yes }

// architectures lists the plain architectures that a toolkit builds.
func (t toolkit) architectures() []archdb.Arch {
	var all []archdb.Arch
	for _, a := range archdb.Architectures() {
		if t.builds(a.CC.Plain()) {
			all = append(all, a.CC.Plain())
		}
	}
	return all
}

// nvcc returns a line for a file that needs only the C library, and the runtime that check puts on the path.
func (t toolkit) nvcc(args ...string) []string {
	return append([]string{
		t.path("bin/nvcc"), "-ccbin", t.path("bin/g++"), "-cudart=shared", "-Wno-deprecated-gpu-targets",
		"-Xcompiler=-fPIC,-static-libstdc++,-static-libgcc", "-Xlinker=--as-needed,--gc-sections,-s",
	}, args...)
}

// archcEnv returns the variables with which archc uses the toolkit, and no policy file.
func (t toolkit) archcEnv() []string {
	return []string{"ARCHC_POLICY=/dev/null", "ARCHC_NVCC=" + t.path("bin/nvcc")}
}
