package rewrite

// This file knows a build system's probes and folders by their names.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/text"
)

// Is reports whether a line is a build system's probe.
func Is(l *nvcc.Line) bool {
	paths := append(l.Values(nvcc.Input), l.Last(nvcc.Output))
	return isCuPys(l) || slices.ContainsFunc(paths, func(path string) bool {
		folders := strings.Split(filepath.ToSlash(l.Abs(path)), "/")
		return path == os.DevNull || IsProbeFile(path) || slices.ContainsFunc(folders, IsProbeFolder)
	})
}

// AsksWhatIsNative reports whether a line builds the program with which CMake lists the GPUs, for a project whose
// architectures are `native`. CMake builds it for all of them then.
func AsksWhatIsNative(l *nvcc.Line) bool {
	sources := l.Sources()
	return len(sources) == 1 && filepath.Base(sources[0]) == "CMakeCUDACompilerABI.cu" && l.Last(nvcc.Architecture) == "all"
}

var pythonTempDir = text.Pattern(`^tmp[a-z0-9_]{8}$`)

// isCuPys matches CuPy's trial of flags: a test.cu in a temporary folder.
func isCuPys(l *nvcc.Line) bool {
	inputs := l.Values(nvcc.Input)
	return len(inputs) == 1 && filepath.Base(inputs[0]) == "test.cu" && filepath.Base(l.Last(nvcc.Output)) == "test.out" &&
		pythonTempDir().MatchString(filepath.Base(filepath.Dir(l.Abs(inputs[0]))))
}

// IsProbeFile reports whether a path is named like a probe's source or output.
func IsProbeFile(path string) bool {
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	return slices.ContainsFunc(table, func(s signs) bool { return slices.Contains(s.probeFiles, stem) })
}

// IsProbeFolder reports whether a folder's name is that of a build system's place for probes.
func IsProbeFolder(name string) bool {
	return slices.ContainsFunc(table, func(s signs) bool { return slices.Contains(s.probeFolders, name) })
}

// IsBuildFolder reports whether a folder is the top of a build whose tool reads dependency files.
func IsBuildFolder(dir string) bool {
	return slices.ContainsFunc(table, func(s signs) bool { return holdsAny(dir, s.buildFiles) })
}

// BuildFiles lists the files at the top of a build folder that say how it is built.
func BuildFiles(dir string) []string {
	var paths []string
	for _, s := range table {
		for _, name := range s.buildFiles {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func holdsAny(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return files.Exists(filepath.Join(dir, name)) })
}
