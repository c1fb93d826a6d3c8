package rewrite

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// IsProbe reports whether a line is a probe: a small compile with which a build system asks the compiler a question.
// An added architecture can turn a yes into a no, which silently switches a feature off.
func IsProbe(l *nvcc.Line) bool {
	paths := append(l.Values(nvcc.Input), l.Last(nvcc.Output))
	return isCuPysProbe(l) || slices.ContainsFunc(paths, func(path string) bool {
		folders := strings.Split(filepath.ToSlash(l.Abs(path)), "/")
		return path == os.DevNull || IsProbeFile(path) || slices.ContainsFunc(folders, IsProbeFolder)
	})
}

// AsksWhatIsNative reports whether a line builds the program with which CMake lists the GPUs, for a project whose
// architectures are `native`. CMake then builds that program with -arch=all.
func AsksWhatIsNative(l *nvcc.Line) bool {
	return isOnly(l.Sources(), "CMakeCUDACompilerABI.cu") && l.Last(nvcc.Architecture) == "all"
}

var pythonTempDir = text.Pattern(`^tmp[a-z0-9_]{8}$`)

// isCuPysProbe matches the line with which CuPy tests a flag: a test.cu in a temporary folder.
func isCuPysProbe(l *nvcc.Line) bool {
	inputs := l.Values(nvcc.Input)
	return isOnly(inputs, "test.cu") && filepath.Base(l.Last(nvcc.Output)) == "test.out" &&
		pythonTempDir().MatchString(filepath.Base(filepath.Dir(l.Abs(inputs[0]))))
}

// isOnly reports whether some paths are just one, of a file with a given name.
func isOnly(paths []string, name string) bool {
	return len(paths) == 1 && filepath.Base(paths[0]) == name
}

// IsProbeFile reports whether a path is named like a probe's source or output.
func IsProbeFile(path string) bool {
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	return slices.Contains(probeFiles, stem)
}

// IsProbeFolder reports whether a folder's name is that of a build system's place for probes.
func IsProbeFolder(name string) bool { return slices.Contains(probeFolders, name) }

// IsBuildFolder reports whether a folder is the top of a build whose tool reads dependency files.
func IsBuildFolder(dir string) bool { return slices.ContainsFunc(BuildFiles(dir), files.Exists) }

// BuildFiles lists the files at the top of a build folder that say how it is built.
func BuildFiles(dir string) []string {
	return list.Map(buildFiles, func(name string) string { return filepath.Join(dir, name) })
}
