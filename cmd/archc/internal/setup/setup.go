// Package setup joins a policy, a toolkit and a mirror into the environment in which a build meets the shim.
package setup

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"archc/archdb/files"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/compiler"
	"archc/compiler/rewrite"
	"archc/plugins/home"
	"archc/plugins/project"
	"archc/plugins/python"
)

// Build is a shim with targets.
type Build struct {
	*compiler.Shim
	Local bool // the targets are this machine's GPUs, as none were named
}

// New finds the toolkit, and takes the local GPUs if the policy names no targets.
func New(p *policy.Policy) (*Build, error) {
	b := &Build{Local: len(p.Targets) == 0}
	if b.Local {
		if err := p.UseLocalGPUs(); err != nil {
			return nil, err
		}
	}
	var err error
	b.Shim, err = compiler.New(p)
	return b, err
}

// Check fails if the toolkit can make nothing for a target. Where a rule could exempt every source from it,
// that is left to the shim.
func (b *Build) Check() error {
	for _, t := range b.Policy.Targets {
		if _, err := rewrite.Reach(t, b.Toolkit); err != nil && b.Policy.Rules.Allow(t.Arch) {
			return err
		}
	}
	return nil
}

// Options say how to make an Environment.
type Options struct {
	Dir        string // of the mirror; empty for the cache
	Torch      python.Torch
	FromSource bool
	SpareCMake bool     // see project.Lists
	Named      []string // the distributions to build from source
}

// Environment is what a build needs.
type Environment struct {
	Mirror    home.Mirror
	Pins      policy.Pins
	Variables []project.Variable // all but PATH, which starts with Bin
}

// Bin is the folder that holds the shim.
func (e Environment) Bin() string { return filepath.Dir(e.Mirror.NVCC()) }

// Lists returns the projects' lists of architectures, and what archc put in them.
func (b *Build) Lists(o Options) ([]project.Variable, rewrite.Exports) {
	return project.Lists{Policy: b.Policy, Toolkit: b.Toolkit, Torch: o.Torch.Architectures(), Getenv: os.Getenv, SpareCMake: o.SpareCMake}.Export()
}

// Environment makes the mirror and every variable.
func (b *Build) Environment(o Options) (Environment, error) {
	lists, exports := b.Lists(o)
	// CMake keeps CUDAARCHS for later builds, whose shim must still know where it came from.
	pins := b.Policy.Pins()
	pins[policy.KeyNVCC.Variable()] = b.Toolkit.NVCC
	pins[rewrite.ExportsVariable] = slices.DeleteFunc(slices.Clone(exports), func(e rewrite.Export) bool { return e.Variable != project.CMakeList }).String()
	mirror, err := home.Make(b.Shim, pins, o.Dir)
	if err != nil {
		return Environment{}, err
	}
	e := Environment{Mirror: mirror, Pins: pins}
	set := func(name, value string) {
		e.Variables = append(e.Variables, project.Variable{Name: name, Value: value})
	}
	for _, name := range []string{"CUDA_HOME", "CUDA_PATH", "CUDA_BIN_PATH", "CUDAToolkit_ROOT", "CUDA_ROOT", "CUDAPATH"} {
		set(name, string(mirror))
	}
	for _, name := range []string{"CUDACXX", "CUDA_NVCC_EXECUTABLE", "NVCC", "PYTORCH_NVCC"} {
		set(name, withShim(os.Getenv(name), mirror.NVCC()))
	}
	set("FORCE_CUDA", cmp.Or(os.Getenv("FORCE_CUDA"), "1"))
	for _, name := range []string{"MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"} {
		set(name, cmp.Or(os.Getenv(name), strconv.Itoa(b.jobs())))
	}
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		if name != rewrite.ExportsVariable {
			set(name, pins[name])
		}
	}
	set(rewrite.ExportsVariable, exports.String())
	e.Variables = append(e.Variables, Headers(mirror, o.Torch)...)
	fingerprint := b.Fingerprint()
	if e.Variables = append(e.Variables, lists...); o.FromSource {
		fingerprint += "from source\n" // a wheel that a project downloaded is cached as one that it built
		e.Variables = append(e.Variables, project.FromSource(o.Named)...)
	}
	caches, err := project.Caches(fingerprint, os.Getenv)
	e.Variables = append(e.Variables, caches...)
	return e, err
}

// withShim puts the shim in nvcc's place in a variable that names a compiler, and keeps a launcher or flags
// that the user put there. Another compiler stays as it is.
func withShim(value, shim string) string {
	words := strings.Fields(value)
	i := slices.IndexFunc(words, func(word string) bool { return filepath.Base(word) == "nvcc" })
	switch {
	case value == "" || i >= 0 && files.Exists(value):
		return shim
	case i < 0:
		return value
	case len(words) == 1:
		return shim
	}
	words[i] = text.Quote(shim)
	return strings.Join(words, " ")
}

// DefaultPython is the environment of the python on PATH, or nil.
func DefaultPython() *python.Env {
	for _, name := range []string{"python", "python3"} {
		if env, err := python.Find(name); err == nil {
			return env
		}
	}
	return nil
}

// Headers returns the variable that shows the host compiler CUDA's headers, where PyTorch will not.
func Headers(mirror home.Mirror, torch python.Torch) []project.Variable {
	const name = "CPLUS_INCLUDE_PATH"
	dirs, dir := filepath.SplitList(os.Getenv(name)), filepath.Dir(files.Real(filepath.Join(string(mirror), "include", "cuda_runtime.h")))
	if !torch.MissesCUDAHeaders() || dir == "/usr/include" || slices.Contains(dirs, dir) {
		return nil
	}
	return []project.Variable{{Name: name, Value: strings.Join(append(dirs, dir), ":")}}
}

// jobs is how many compiles a build tool should start at once. The budget holds back only the shim's steps,
// and a C++ source with PyTorch's headers takes about 1.5 GB beside them.
func (b *Build) jobs() int {
	const perJob = 1500e6
	capacity := compiler.Capacity(b.Policy)
	return max(1, min(capacity.CPUs, int(capacity.Memory/perJob)))
}
