package toolkits

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/files"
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
		all[i].TrialErrors = trial(all[i].Toolkit, all[i].ccbin)
		if all[i].TrialErrors == "" {
			return
		}
	}
}

// PassedFolder, in the cache, has an empty file for each trial that has passed.
const PassedFolder = "trials"

// try returns the errors of a pair's trial. It leaves out the user's flags for nvcc, which may suit only their sources,
// but for those about the host compiler. A pair that has passed is not tried again until one of them changes.
func (p *provider) try(k nvcc.Toolkit, c HostCompiler) string {
	flags := ""
	if p.usual.unchecked {
		flags = "-allow-unsupported-compiler"
	}
	compiler, _ := exec.LookPath(cmp.Or(c.CXX, p.usual.program()))
	key := []string{flags, k.Build, os.Getenv("CPATH"), os.Getenv("CPLUS_INCLUDE_PATH")}
	for _, path := range []string{k.NVCC, filepath.Dir(k.NVCC), compiler, filepath.Dir(compiler), "/usr/include"} {
		if info, err := os.Stat(path); err == nil {
			key = append(key, fmt.Sprint(path, info.Size(), info.ModTime().UnixNano()))
		}
	}
	folder, errCache := files.Cache(PassedFolder)
	mark := filepath.Join(folder, files.Key(key...))
	if errCache == nil && files.Exists(mark) {
		return ""
	}
	said := trial(k, cmp.Or(c.CXX, p.usual.ccbin), nvcc.PrependVariable+"=", nvcc.AppendVariable+"="+flags)
	if said == "" && errCache == nil {
		_ = files.Create(mark, nil)
	}
	return said
}

// trial returns the errors of a compile, under some more NAME=value. It has none if the compile cannot be made, as
// where no folder can be written to, or if it takes too long to wait for.
func trial(k nvcc.Toolkit, ccbin string, env ...string) string {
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
	said, err := k.Run(ccbin, append(env, "TMPDIR="+dir, "LC_ALL=C"),
		"-w", "-Wno-deprecated-gpu-targets", phase, source, "-o", source+".o", "-arch", arch)
	if err == nil || errors.Is(err, context.DeadlineExceeded) {
		return ""
	}
	return cmp.Or(errorsIn(strings.ReplaceAll(said, dir+"/", "")), err.Error())
}

// errorsIn returns the lines of a failed compile's output that tell of errors, or else its first line.
func errorsIn(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	found := list.Filter(lines, func(line string) bool {
		return strings.Contains(line, "error") || strings.Contains(line, "fatal")
	})
	if len(found) == 0 {
		return lines[0]
	}
	return strings.Join(found, "\n")
}
