package toolkits

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fetch"
	"archc/internal/fix"
	"archc/internal/text"
)

// InstallCommand returns the command that installs a toolkit. There is none where conda-forge lacks its nvcc.
func InstallCommand(v archdb.CUDA) fix.Command {
	if !slices.Contains(fetch.Versions(), v) {
		return fix.Command{}
	}
	return fix.Run("archc", "toolkit", "install", v.String())
}

// FromNVIDIA completes some advice with where to get a toolkit that archc cannot fetch.
func FromNVIDIA(advice string, v archdb.CUDA) fix.Fix {
	return fix.Advise("%s: CUDA %s is at developer.nvidia.com/cuda-toolkit-archive", advice, v)
}

// CanFetch reports whether conda-forge has a toolkit that fits, on the machine that has the targets.
func (n Needs) CanFetch() bool {
	isJetson := slices.ContainsFunc(n.Targets, func(t archdb.Target) bool { return t.Arch.Info().Tegra })
	return n.versionToFetch(Machine{IsJetson: isJetson}).CUDA != 0
}

// CanFetchFor reports whether conda-forge has a GCC that goes with a version of CUDA.
func (n Needs) CanFetchFor(v archdb.CUDA) bool { return n.gccToFetch(nvcc.Assumed(v), 0) != 0 }

// Use returns the line that makes builds take a toolkit.
func Use(k nvcc.Toolkit) fix.Command {
	return fix.Shell(fmt.Sprintf(`export CUDA_HOME=%s; export PATH="$CUDA_HOME/bin:$PATH"`, text.Quote(k.Home())))
}

// UseGCC returns the line that makes builds, and nvcc in them, take one major version of GCC.
func UseGCC(major int) fix.Command {
	return fix.Shell(fmt.Sprintf(`export CC=gcc-%d CXX=g++-%[1]d CUDAHOSTCXX=g++-%[1]d `+
		`NVCC_APPEND_FLAGS="${NVCC_APPEND_FLAGS:-} -ccbin g++-%[1]d"`, major))
}
