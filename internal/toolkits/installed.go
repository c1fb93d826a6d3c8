// Package toolkits finds this machine's CUDA toolkits, and chooses among them.
package toolkits

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"

	"archc/compiler/nvcc"
	"archc/internal/fetch"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/record"
)

// Toolkit is an installed nvcc and the host compiler that it would use.
type Toolkit struct {
	nvcc.Toolkit
	Compiler    nvcc.Host
	CompilerErr error  // why nvcc has no host compiler
	TrialErrors string // the errors of the toolkit's trial, if it has had one

	// OlderGCC and NewerGCC are the N of the newest g++-N on PATH that the toolkit takes: among the versions below
	// Compiler's, and among those above it. Each is zero if there is none.
	OlderGCC, NewerGCC int

	// IsDependency says that the toolkit seems to be there only for a package that runs its tools, as JAX does.
	IsDependency bool
	IsFetched    bool // by archc; it counts as a dependency too

	ccbin string // the host compiler that builds would name, if any
}

// CanCompile reports whether the toolkit has a host compiler that it takes.
func (k Toolkit) CanCompile() bool {
	return k.CompilerErr == nil && !k.Refuses(k.Compiler) && k.TrialErrors == ""
}

// Libraries lists the toolkit's shared libraries.
func (k Toolkit) Libraries() []string {
	return k.Files("lib64/*.so*", "targets/*/lib/*.so*", "lib/libcu*.so*", "lib/libn[vp]*.so*")
}

// Installed lists the toolkits that answer. The first is the toolkit that a build would take, which is the named one
// if there is a name. The last are those that pip put into some of Python's sites, and those that archc fetched.
// An error says that the named toolkit cannot be used, and comes with the others.
func Installed(named string, forTorch bool, sites ...string) (all []Toolkit, err error) {
	var first nvcc.Toolkit
	if named != "" {
		if first, err = ask(named); err == nil {
			all = append(all, Toolkit{Toolkit: first})
		}
	}
	for _, path := range append(nvcc.Installed(sites...), fetchedNVCCs()...) {
		if files.Real(path) == files.Real(first.NVCC) {
			continue
		}
		if k, err := nvcc.Ask(path); err == nil {
			all = append(all, Toolkit{Toolkit: k})
		}
	}
	if runtime.GOOS != "linux" {
		return all, err
	}
	ccbin := ""
	if forTorch { // PyTorch passes $CC on to nvcc
		ccbin = os.Getenv("CC")
	}
	ccbin = cmp.Or(os.Getenv(record.HostVariable), ccbin) // that `archc env` chose
	var asking sync.WaitGroup
	for i := range all {
		asking.Go(func() { all[i] = examine(all[i].Toolkit, ccbin) })
	}
	asking.Wait()
	return all, err
}

func fetchedNVCCs() []string {
	toolkits := list.Filter(fetch.All(), func(f fetch.Fetched) bool { return f.Kind == fetch.CUDA })
	return list.Map(toolkits, fetch.Fetched.NVCC)
}

// Default returns the toolkit that a build would take, or the zero value.
func Default(named string) nvcc.Toolkit {
	k, _ := ask(named)
	return k
}

func ask(named string) (nvcc.Toolkit, error) {
	path, err := nvcc.Find(named, nvcc.HomeFirst)
	if err != nil {
		return nvcc.Toolkit{}, err
	}
	return nvcc.Ask(path)
}

// examine finds a toolkit's host compiler, and the others that it could use.
func examine(t nvcc.Toolkit, ccbin string) Toolkit {
	compiler, err := t.HostCompiler(ccbin)
	newestTaken := t.Version.Info().GCC
	isFetched := fetch.Holds(t.NVCC)
	return Toolkit{
		Toolkit: t, Compiler: compiler, CompilerErr: err, ccbin: ccbin,
		IsDependency: isFetched || isDependency(t), IsFetched: isFetched,
		OlderGCC: newestGCCOnPath(1, min(newestTaken, compiler.GCC-1)),
		NewerGCC: newestGCCOnPath(compiler.GCC+1, newestTaken),
	}
}

// isDependency reports whether a toolkit came as a wheel, or is conda's without the package that puts its parts
// together.
func isDependency(t nvcc.Toolkit) bool {
	if strings.Contains(t.NVCC, "-packages/nvidia/") {
		return true
	}
	isCondas := len(t.Files("conda-meta")) > 0
	return isCondas && len(t.Files("include/cuda_runtime.h", "targets/*/nvvm/bin/cicc")) == 0
}

// newestGCCOnPath returns the highest N in a range for which there is a g++-N, or zero.
func newestGCCOnPath(from, to int) int {
	for major := to; major >= from; major-- {
		if _, err := exec.LookPath(fmt.Sprint("g++-", major)); err == nil {
			return major
		}
	}
	return 0
}
