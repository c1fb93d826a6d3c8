package toolkits

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"archc/archdb"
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

// Try gives the best toolkit a trial: a compile of a few lines. If that fails, it notes the errors in the toolkit and
// goes on to the next best. It tries no more than it must, since a trial takes a second.
func (n Needs) Try(all []Toolkit) {
	if runtime.GOOS != "linux" {
		return
	}
	for {
		i, found := n.Choose(all)
		if !found || !all[i].CanCompile() {
			return
		}
		all[i].TrialErrors = all[i].trial()
		if all[i].TrialErrors == "" {
			return
		}
	}
}

// trial returns the errors of a compile. It has none if it cannot be made, as where no folder can be written to.
func (k Toolkit) trial() string {
	dir, err := os.MkdirTemp("", "archc-trial-")
	if err != nil {
		return ""
	}
	defer func() { _ = os.RemoveAll(dir) }()
	content, phase := trialSource, "-ptx"
	if k.Version <= lastToMangleFunction {
		content, phase = trialSource+functionSource, "-c"
	}
	source := filepath.Join(dir, "trial.cu")
	if os.WriteFile(source, []byte(content), 0o600) != nil {
		return ""
	}
	arch := k.Default().As(archdb.PTX).String()
	said, err := k.Run(k.ccbin, []string{"TMPDIR=" + dir, "LC_ALL=C"},
		"-w", "-Wno-deprecated-gpu-targets", phase, source, "-o", source+".o", "-arch", arch)
	if err == nil {
		return ""
	}
	return errorsIn(strings.ReplaceAll(said, dir+"/", ""))
}

// errorsIn returns the lines of a failed compile's output that tell of errors, or else its first line.
func errorsIn(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	errors := list.Filter(lines, func(line string) bool {
		return strings.Contains(line, "error") || strings.Contains(line, "fatal")
	})
	if len(errors) == 0 {
		return lines[0]
	}
	return strings.Join(errors, "\n")
}
