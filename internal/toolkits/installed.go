// Package toolkits finds this machine's CUDA toolkits, and chooses among them.
package toolkits

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"

	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/list"
)

// Toolkit is one with its host compiler.
type Toolkit struct {
	nvcc.Toolkit
	Compiler    nvcc.Host
	CompilerErr error
	OlderGCC    int // of a g++-N on PATH that it would take in place of its present one
	NewerGCC    int // of the newest g++-N on PATH that it takes, if that is newer than its present one

	IsDependency bool // it seems to be there only for a package that runs its tools, as JAX does
	IsTried      bool
	ccbin        string
	Clash        string // the errors of a trial compile
}

// CanCompile reports whether the toolkit has a host compiler that it takes.
func (k Toolkit) CanCompile() bool {
	return k.CompilerErr == nil && !k.Refuses(k.Compiler) && k.Clash == ""
}

// Installed lists the toolkits that answer, the one that a build would take first. That is the named one, if there is
// a name; an error says that it cannot be used, and comes with the others. The last are those that pip put into some sites.
func Installed(named string, forTorch bool, sites ...string) ([]Toolkit, error) {
	paths := nvcc.Installed()
	for _, path := range nvcc.InWheels(sites...) {
		if !slices.ContainsFunc(paths, func(known string) bool { return files.Real(known) == files.Real(path) }) {
			paths = append(paths, path)
		}
	}
	var all []Toolkit
	first, err := ask(named)
	if first.NVCC != "" {
		all = append(all, Toolkit{Toolkit: first})
		paths = list.Filter(paths, func(path string) bool { return files.Real(path) != files.Real(first.NVCC) })
	}
	for _, path := range paths {
		if t, err := nvcc.Ask(path); err == nil {
			all = append(all, Toolkit{Toolkit: t})
		}
	}
	if runtime.GOOS != "linux" {
		return all, err
	}
	ccbin := ""
	if forTorch { // PyTorch passes it on to nvcc
		ccbin = os.Getenv("CC")
	}
	var asking sync.WaitGroup
	for i := range all {
		asking.Go(func() { all[i].findCompiler(ccbin) })
	}
	asking.Wait()
	return all, err
}

// Default returns the toolkit that a build would take, or the zero value.
func Default(named string) nvcc.Toolkit {
	path, err := nvcc.Find(named, nvcc.HomeFirst)
	if err != nil {
		return nvcc.Toolkit{}
	}
	k, _ := nvcc.Ask(path)
	return k
}

func ask(named string) (nvcc.Toolkit, error) {
	if named == "" {
		return nvcc.Toolkit{}, nil
	}
	path, err := nvcc.Find(named, nvcc.HomeFirst)
	if err != nil {
		return nvcc.Toolkit{}, err
	}
	return nvcc.Ask(path)
}

func (k *Toolkit) findCompiler(ccbin string) {
	k.ccbin, k.IsDependency = ccbin, k.isDependency()
	k.Compiler, k.CompilerErr = k.HostCompiler(ccbin)
	newest := k.Version.Info().GCC
	k.OlderGCC, k.NewerGCC = newestOnPath(1, min(newest, k.Compiler.GCC-1)), newestOnPath(k.Compiler.GCC+1, newest)
}

// newestOnPath returns the highest N in a range for which there is a g++-N, or zero.
func newestOnPath(from, to int) int {
	for major := to; major >= from; major-- {
		if _, err := exec.LookPath(fmt.Sprint("g++-", major)); err == nil {
			return major
		}
	}
	return 0
}
