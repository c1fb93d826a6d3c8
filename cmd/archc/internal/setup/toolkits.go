package setup

import (
	"fmt"

	"archc/archdb"
	"archc/compiler/nvcc"
)

// Toolkits lists those on this machine that answer, the one that a build would take first.
func Toolkits() []nvcc.Toolkit {
	var all []nvcc.Toolkit
	for _, path := range nvcc.Installed() {
		if t, err := nvcc.Ask(path); err == nil {
			all = append(all, t)
		}
	}
	return all
}

// Matching returns an installed toolkit that goes with a PyTorch built by v; the same version, if there is one.
func Matching(v archdb.CUDA) (best nvcc.Toolkit, ok bool) {
	for _, t := range Toolkits() {
		if t.Version.Matches(v) && (!ok || t.Version == v && best.Version != v) {
			best, ok = t, true
		}
	}
	return best, ok
}

// OnConda reports whether conda-forge has a toolkit's nvcc.
func OnConda(v archdb.CUDA) bool { return v.Major() >= 12 }

// InstallToolkit writes a command that installs a toolkit, or else says where it is.
func InstallToolkit(v archdb.CUDA) string {
	if !OnConda(v) {
		return fmt.Sprintf("CUDA %s is at developer.nvidia.com/cuda-toolkit-archive", v)
	}
	return fmt.Sprintf("conda install -c conda-forge cuda-nvcc=%s cuda-libraries-dev=%s", v, v)
}
