package archdb

import (
	"cmp"
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

// Library is what is known of a library that users install and do not build.
type Library struct {
	Prefixes []string
	Shipped  bool     `toml:"-"` // the database has it at all
	Chooses  bool     `toml:"-"` // it picks among per-architecture containers at run time
	Main     bool     // it is its package's own code, and no library that others bundle
	JIT      bool     // it leaves newer GPUs to its PTX
	Guarded  []string // parts of the names of kernels whose source is for newer GPUs only
	Sourced
}

type namesRow struct {
	Names []string
	Sourced
}

// FindLibrary looks a library up by any of its names: its file's, its soname.
func FindLibrary(names ...string) Library {
	matches := func(row Library) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return slices.ContainsFunc(row.Prefixes, func(prefix string) bool {
				// libcublas.so.12, libcudnn_ops.so.9, libnccl-1a2b3c.so and cublas64_12.dll; not libnccl_ops.so.
				rest, ok := strings.CutPrefix(strings.TrimPrefix(strings.ToLower(name), "lib"), prefix)
				return ok && libraryEnding().MatchString(rest)
			})
		})
	}
	row, chooses := list.Find(db().Libraries, matches)
	shipped := chooses
	if !chooses {
		row, shipped = list.Find(db().Shipped, matches)
	}
	row.Shipped, row.Chooses = shipped, chooses
	return row
}

// IsClosed reports whether any of a library's names is that of one of NVIDIA's whose licence forbids changing it.
func IsClosed(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		name, isLibrary := strings.CutPrefix(strings.ToLower(name), "lib")
		starts := func(start string) bool { return strings.HasPrefix(name, start) }
		return isLibrary && slices.ContainsFunc(db().Closed, func(row namesRow) bool { return slices.ContainsFunc(row.Names, starts) })
	})
}

var libraryEnding = text.Pattern(`^(_static(_nocallback)?)?(-[0-9a-f]{8})*(\.so[.\d]*|\.a|\.lib|(64_[\d_]+)?\.dll)$`)

// NeedsCUDA reports whether a Python distribution is broken when it has no device code beside a CUDA build
// of PyTorch.
func NeedsCUDA(distribution string) bool {
	same := func(name string) bool { return squash(name) == squash(distribution) }
	return slices.ContainsFunc(db().Distributions, func(row namesRow) bool { return slices.ContainsFunc(row.Names, same) })
}

// IsFloorMacro reports whether a project defines this macro as the oldest architecture that a source compiles for.
func IsFloorMacro(name string) bool {
	return slices.ContainsFunc(db().Floors, func(row namesRow) bool { return slices.Contains(row.Names, name) })
}

// IsDispatched reports whether a kernel, by its mangled name, is known to be launched only where it has a body.
func IsDispatched(kernel string) bool {
	isIn := func(name string) bool { return strings.Contains(kernel, name) }
	return slices.ContainsFunc(db().Dispatched, func(row namesRow) bool { return slices.ContainsFunc(row.Names, isIn) })
}

// LoadsCode reports whether a file that imports a function or links a library of this name loads device code itself.
func LoadsCode(name string) bool {
	starts := func(start string) bool { return strings.HasPrefix(name, start) }
	return slices.ContainsFunc(db().Loaders, func(row namesRow) bool { return slices.ContainsFunc(row.Names, starts) })
}

type uncalledRow struct {
	Files, Kernels []string
	Newest         Capability
	Sourced
}

// IsNeverCalled reports whether the makers of a file, or of all these kernels, are known to choose others on a GPU.
func IsNeverCalled(file string, kernels []string, gpu Capability) bool {
	return slices.ContainsFunc(db().Uncalled, func(row uncalledRow) bool {
		isNamed := func(kernel string) bool {
			return slices.ContainsFunc(row.Kernels, func(part string) bool { return strings.Contains(kernel, part) })
		}
		isFile := slices.ContainsFunc(row.Files, func(start string) bool { return strings.HasPrefix(file, start) })
		return gpu.Chip() > row.Newest && (isFile || kernels != nil && list.Every(kernels, isNamed))
	})
}

var versionedLibrary = text.Pattern(`^(?:lib([a-z-]+?)(?:-[0-9a-f]{8})*\.so\.(\d+)(?:\.(\d+))?|([a-z-]+)64_(\d\d)(\d?)[\d_]*\.dll)`)

// VersionOf reads the CUDA version in the file name of one of the toolkit's libraries, such as "cudart". It is the first
// of its major if the name has no minor, and zero for a file of another library.
func VersionOf(library, file string) CUDA {
	if file = strings.ToLower(file); !strings.Contains(file, library) { // which is far quicker than the pattern
		return 0
	}
	m := versionedLibrary().FindStringSubmatch(file)
	if m == nil || m[1]+m[4] != library {
		return 0
	}
	v, _ := ParseCUDA(m[2] + m[5] + "." + cmp.Or(m[3]+m[6], "0"))
	return v
}
