package rewrite

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/text"
	"archc/compiler/nvcc"
)

// The folders and files in which build systems ask the compiler questions. An added architecture can turn
// a yes into a no, which silently switches a feature off.
var (
	probeFolders = []string{"CMakeScratch", "CMakeTmp", "CompilerIdCUDA", "_CMakeLTOTest-CUDA", "meson-private"}
	probeFiles   = []string{
		"conftest", "CMakeCUDACompilerId", "CMakeCUDACompilerABI", "__cmake_determine_cuda",
		"detect_cuda_compute_capabilities", "detect_cuda_archs", "OpenCVDetectCudaArch",
	}
	pythonTempDir = text.Pattern(`^tmp[a-z0-9_]{8}$`)
)

// Untouched says why a line passes as it is whatever the policy, and is empty for any other line.
func Untouched(l *nvcc.Line) string {
	switch {
	case l.Has(nvcc.Question) || !l.Has(nvcc.Input, nvcc.Library):
		return "it only asks a question"
	case l.Has(nvcc.NoFatbin):
		return "it makes no fatbin"
	case isProbe(l):
		return "it is a build system's check, whose answer must not change"
	case len(l.Sources()) == 0 && !l.DeviceLinks():
		return "it compiles no device code"
	}
	return ""
}

func isProbe(l *nvcc.Line) bool {
	// CuPy tries flags on a test.cu in a temporary folder.
	inputs := l.Values(nvcc.Input)
	if len(inputs) == 1 && filepath.Base(inputs[0]) == "test.cu" && filepath.Base(l.Last(nvcc.Output)) == "test.out" &&
		pythonTempDir().MatchString(filepath.Base(filepath.Dir(l.Abs(inputs[0])))) {
		return true
	}
	return slices.ContainsFunc(append(inputs, l.Last(nvcc.Output)), func(path string) bool {
		parts := strings.Split(filepath.ToSlash(l.Abs(path)), "/")
		stem, _, _ := strings.Cut(filepath.Base(path), ".")
		return path == os.DevNull || slices.Contains(probeFiles, stem) ||
			slices.ContainsFunc(parts, IsProbeFolder)
	})
}

// IsProbeFolder reports whether a folder's name is that of a build system's place for checks.
func IsProbeFolder(name string) bool { return slices.Contains(probeFolders, name) }
