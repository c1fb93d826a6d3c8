package toolkits

import (
	"fmt"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/text"
)

// InstallCommand returns the command that installs a toolkit. There is none where conda-forge lacks its nvcc.
func InstallCommand(v archdb.CUDA) fix.Command {
	if v.Major() < 12 {
		return fix.Command{}
	}
	return fix.Run("conda", "install", "-c", "conda-forge", "cuda-nvcc="+v.String(), "cuda-libraries-dev="+v.String())
}

// Install completes some advice with the command that installs a toolkit, or else with where to get it.
func Install(advice string, v archdb.CUDA) fix.Fix {
	if command := InstallCommand(v); !command.IsZero() {
		return fix.Fix{Advice: advice, Command: command}
	}
	return fix.Advise("%s: CUDA %s is at developer.nvidia.com/cuda-toolkit-archive", advice, v)
}

// Use returns the line that makes builds take a toolkit.
func Use(k nvcc.Toolkit) fix.Command {
	return fix.Shell(fmt.Sprintf(`export CUDA_HOME=%s; export PATH="$CUDA_HOME/bin:$PATH"`, text.Quote(k.Home())))
}

// UseGCC returns the line that makes builds, and nvcc in them, take one major version of GCC.
func UseGCC(major int) fix.Command {
	return fix.Shell(fmt.Sprintf(`export CC=gcc-%d CXX=g++-%[1]d CUDAHOSTCXX=g++-%[1]d `+
		`NVCC_APPEND_FLAGS="${NVCC_APPEND_FLAGS:-} -ccbin g++-%[1]d"`, major))
}
