package toolkits

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/host"
	"archc/internal/list"
)

// trialSource takes only the headers of glibc and libstdc++ that nvcc adds to every source, and only its device side is
// compiled, in a third of the time of a whole compile.
const trialSource = "__global__ void trial(float *x) { x[threadIdx.x] = sinf(x[0]); }\n"

// Up to lastToMangleFunction, nvcc may hand GCC a std::function that does not compile, which only the host side shows.
const (
	functionSource                   = "#include <functional>\nint call(std::function<int()> f) { return f(); }\n"
	lastToMangleFunction archdb.CUDA = 1106
)

// Try compiles a few lines with the best toolkit, and if that fails with the next best, since a trial takes a second.
func (n Needs) Try(all []Toolkit) {
	for {
		i, found := n.Choose(all)
		if !found || all[i].IsTried || !all[i].CanCompile() || runtime.GOOS != "linux" {
			return
		}
		all[i].IsTried, all[i].Clash = true, all[i].try()
	}
}

// try returns the errors of a compile. Where none can be made, as in a folder that cannot be written to, there are none.
func (k Toolkit) try() string {
	dir, err := os.MkdirTemp("", "archc-trial-")
	if err != nil {
		return ""
	}
	defer func() { _ = os.RemoveAll(dir) }()
	source, content, phase := filepath.Join(dir, "trial.cu"), trialSource, "-ptx"
	if k.Version <= lastToMangleFunction {
		content, phase = trialSource+functionSource, "-c"
	}
	if os.WriteFile(source, []byte(content), 0o600) != nil {
		return ""
	}
	args := []string{"-c", `exec "$@" 2>&1`, "sh", k.NVCC, "-w", "-Wno-deprecated-gpu-targets", phase, source, "-o", source + ".o", "-arch", k.Default().As(archdb.PTX).String()}
	if k.ccbin != "" {
		args = append(args, "-ccbin", k.ccbin)
	}
	said, err := host.AskWith(append(nvcc.Environ(k.NVCC), "TMPDIR="+dir, "LC_ALL=C"), "/bin/sh", args...)
	if err == nil {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(said, dir+"/", "")), "\n")
	errors := list.Filter(lines, func(line string) bool { return strings.Contains(line, "error") || strings.Contains(line, "fatal") })
	if errors == nil {
		return lines[0]
	}
	return strings.Join(errors, "\n")
}
