package errlog

import (
	"fmt"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/compiler/cure"
	"archc/internal/list"
	"archc/internal/toolkits"
	"archc/plugins/projects"
)

// conversions turn the value of a gap into what follows from it, as in {nvcc:gcc}. Each returns "" if nothing does.
var conversions = map[string]func(string) string{
	// From an architecture.
	"toolkits": ofArch(archdb.Arch.BuiltBy),
	"dropped":  ofArch(ifDropped),
	"kokkos":   ofArch(kokkosName),
	"dotted":   ofArch(func(a archdb.Arch) string { return a.Dotted() }),

	// From a version of CUDA.
	"cuda":      ofCUDA(archdb.CUDA.String),
	"major":     ofCUDA(func(v archdb.CUDA) string { return strconv.Itoa(v.Major()) }),
	"number":    ofCUDA(func(v archdb.CUDA) string { return strconv.Itoa(v.Major()*1000 + int(v)%100*10) }),
	"driver":    ofCUDA(func(v archdb.CUDA) string { return unlessZero(v.Info().Driver) }),
	"gcc":       ofCUDA(func(v archdb.CUDA) string { return unlessZero(v.Info().GCC) }),
	"index":     ofCUDA(torchIndex),
	"fetchable": ofCUDA(ifFetchable),

	"ptx_cuda":     cudaOfPTX,
	"cuda_for_gcc": cudaForGCC,
	"torchvision":  torchvisionFor,
	"wheels":       func(name string) string { return projects.SupplyOf(name).Wheels },
	"thrust":       func(name string) string { return cure.HeaderOf("thrust::" + name) },
}

func ofArch(convert func(archdb.Arch) string) func(string) string {
	return func(s string) string {
		if arch, ok := archdb.ParseArch(s); ok {
			return convert(arch)
		}
		return ""
	}
}

func ofCUDA(convert func(archdb.CUDA) string) func(string) string {
	return func(s string) string {
		if v, ok := parseCUDA(s); ok {
			return convert(v)
		}
		return ""
	}
}

// unlessZero writes a value, or "" for one that is not known.
func unlessZero[T comparable](value T) string {
	var unknown T
	if value == unknown {
		return ""
	}
	return fmt.Sprint(value)
}

// ifDropped keeps an architecture that the newest toolkit no longer builds.
func ifDropped(a archdb.Arch) string {
	if a.IsDropped() {
		return a.Number()
	}
	return ""
}

// kokkosName is the end of a Kokkos_ARCH_ option: VOLTA70.
func kokkosName(a archdb.Arch) string {
	if !a.Known() {
		return ""
	}
	return strings.ToUpper(a.Info().Generation) + a.Plain().Number()
}

func torchIndex(v archdb.CUDA) string {
	if build := archdb.TorchIndex(v); build.First != 0 {
		return build.Index()
	}
	return ""
}

func ifFetchable(v archdb.CUDA) string {
	if toolkits.InstallCommand(v).IsZero() {
		return ""
	}
	return v.String()
}

// cudaOfPTX names the first CUDA that writes a version of PTX.
func cudaOfPTX(s string) string {
	var isa archdb.ISA
	if isa.UnmarshalText([]byte(s)) != nil || !isa.CUDA().Known() {
		return ""
	}
	return isa.CUDA().String()
}

// cudaForGCC names the first CUDA that takes a major version of GCC.
func cudaForGCC(s string) string {
	major, isNumber := parseMajor(s)
	v, _ := list.Find(archdb.ToolkitVersions(), func(v archdb.CUDA) bool { return isNumber && v.Info().GCC >= major })
	return unlessZero(v)
}

// torchvisionFor names the torchvision of a release of PyTorch 2, whose minor version is always 15 further on.
func torchvisionFor(s string) string {
	release := archdb.CUDA(archdb.ParseTorchRelease(s))
	if release.Major() != 2 {
		return ""
	}
	return fmt.Sprintf("0.%d", int(release)%100+15)
}
