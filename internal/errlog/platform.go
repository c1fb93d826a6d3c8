package errlog

import (
	"fmt"
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/list"
)

// Platform is a system or a build tool on which some fixes go another way. platforms.toml describes the fields.
type Platform struct {
	Name         string
	Text, Unless []wordsPattern
	On           []string
	Hides        []string
	IsByHand     bool `toml:"by_hand"`
	HasOwnShell  bool `toml:"own_shell"`
	Says         map[string]wording
	Answers      []answer
}

// answer is how some needs are met on a platform.
type answer struct {
	Needs                 []Need
	Fix, Command, Besides wording
}

// Need is what an error's fix has to bring about, by a name that a platform can answer to.
type Need string

// The needs.
const (
	NewerDriver   Need = "newer-driver"
	DriverLibrary Need = "driver-library" // the program has to get the driver's own libcuda
	AnyDriver     Need = "any-driver"     // one of those two; the error does not tell which
	HostDriver    Need = "host-driver"    // a working or newer one, for a container's sake
	KernelModule  Need = "kernel-module"
	ModuleBuild   Need = "buildable-module" // a driver whose module compiles for the kernel
	RunningDriver Need = "running-driver"   // the libraries of the very driver that the kernel has loaded
	VisibleGPU    Need = "visible-gpu"
	Runtime       Need = "container-runtime"
	CUDALibrary   Need = "cuda-library"
	MatchingLibs  Need = "matching-libraries" // CUDA's libraries in the process have to be of the program's version
	Toolkit       Need = "toolkit"            // one at all, with its headers and libraries
	HostCompiler  Need = "host-compiler"
	CUDATorch     Need = "cuda-torch" // a PyTorch that runs on the GPU
	PythonHeaders Need = "python-headers"
	CUDABuild     Need = "cuda-build" // a build of the program that has CUDA at all
	GPUCode       Need = "gpu-code"   // a build of the code that failed for the GPU
	CDIList       Need = "cdi-list"
	DeviceFiles   Need = "device-files" // the driver's, which have to be there and open to the process
)

// UnmarshalText refuses a need that is not one of those above.
func (n *Need) UnmarshalText(b []byte) error {
	known := []Need{
		NewerDriver, DriverLibrary, AnyDriver, HostDriver, KernelModule, VisibleGPU, Runtime, CUDALibrary, Toolkit,
		ModuleBuild, RunningDriver, MatchingLibs, HostCompiler, CUDATorch, PythonHeaders, CUDABuild, GPUCode, CDIList,
		DeviceFiles,
	}
	if *n = Need(b); !slices.Contains(known, *n) {
		return fmt.Errorf("%q is none of the needs %q", b, known)
	}
	return nil
}

type platformTable struct {
	Says     map[string]wording // where no platform has words of its own
	Platform []Platform
}

var platforms = sync.OnceValue(func() (table platformTable) {
	archdb.DecodeTable(tables, "platforms.toml", &table)
	return table
})

// Platforms lists those that the log shows, in the table's order.
func (p passage) Platforms() []Platform {
	words := ends(p.words)
	shown := map[string]bool{}
	for _, each := range platforms().Platform {
		hasText := len(each.Text) == 0 || anyMatches(each.Text, words)
		if hasText && !anyMatches(each.Unless, words) {
			shown[each.Name] = true
		}
	}
	found := list.Filter(platforms().Platform, func(each Platform) bool {
		return shown[each.Name] && list.Every(each.On, func(name string) bool { return shown[name] })
	})
	return list.Filter(found, func(each Platform) bool {
		return !slices.ContainsFunc(found, func(other Platform) bool { return slices.Contains(other.Hides, each.Name) })
	})
}
