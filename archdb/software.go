package archdb

import (
	"slices"
	"strings"

	"archc/internal/list"
)

// Library is what is known of a library that users install and do not build: a row of `shipped` in data/software.toml.
type Library struct {
	Stems   []string
	Shipped bool     `toml:"-"` // the database has it at all
	Chooses bool     // it picks among per-architecture containers at run time
	Main    bool     // it is its package's own code, and no library that others bundle
	JIT     bool     // it leaves newer GPUs to its PTX
	Guarded []string // parts of the names of kernels whose source is for newer GPUs only
	Sourced
}

// FindLibrary looks a library up by any of its names: its file's, its soname. It knows libcublas.so.12,
// libnccl-1a2b3c4d.so, libcufft_static.a and cublas64_12.dll, but not libnccl_ops.so.
func FindLibrary(names ...string) Library {
	stems := list.Map(names, shippedStem)
	row, found := list.Find(softwareDB().Shipped, func(row Library) bool {
		return slices.ContainsFunc(stems, func(stem string) bool { return slices.Contains(row.Stems, stem) })
	})
	row.Shipped = found
	return row
}

// shippedStem returns the stem that a library's shared and static forms have in common, or "".
func shippedStem(file string) string {
	name := ParseLibraryName(strings.ToLower(file))
	if name.Kind == WindowsModule || name.Extra != "" {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(name.Stem, "_static_nocallback"), "_static")
}

// LinkedIn is how to tell a library that picks its code by the GPU, where it is linked statically into another file.
type LinkedIn struct {
	Name     string
	Mark     string   // a string that only its host code has
	Kernels  []string // parts of mangled names that only its kernels have
	Sections []string // sections of data that are all its own
	Sourced
}

// LinkedInLibraries lists the libraries that can be told in that way.
func LinkedInLibraries() []LinkedIn { return softwareDB().LinkedIn }

// HasKernel reports whether a kernel, by its mangled name, can only be the library's.
func (l LinkedIn) HasKernel(kernel string) bool {
	return matchesAny(kernel, l.Kernels, strings.Contains)
}

// IsDispatched reports whether a kernel, by its mangled name, is known to be launched only where it has a body.
func IsDispatched(kernel string) bool { return softwareDB().Dispatched.has(kernel, strings.Contains) }

// LoadsCode reports whether a file that imports a function or links a library of this name loads device code itself.
func LoadsCode(name string) bool { return softwareDB().Loaders.has(name, strings.HasPrefix) }

type uncalledRow struct {
	Files, Kernels []string
	Newest         Capability
	Sourced
}

// IsNeverCalled reports whether the makers of a file, or of all these kernels, are known to choose other code on a GPU.
func IsNeverCalled(file string, kernels []string, gpu Capability) bool {
	return slices.ContainsFunc(softwareDB().Uncalled, func(row uncalledRow) bool {
		if gpu.Chip() <= row.Newest {
			return false
		}
		isListed := func(kernel string) bool { return matchesAny(kernel, row.Kernels, strings.Contains) }
		listsKernels := len(kernels) > 0 && list.Every(kernels, isListed)
		return listsKernels || matchesAny(file, row.Files, strings.HasPrefix)
	})
}
