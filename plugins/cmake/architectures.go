package cmake

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"archc/archdb/files"
	"archc/archdb/text"
	"archc/plugins/build"
)

var setsArchitectures = text.Pattern(`(?i)\bset\s*\(\s*CMAKE_CUDA_ARCHITECTURES\b`)

// NamesArchitectures reports whether the project in a folder sets its own CUDA architectures. Under CMake's
// older policies, CUDAARCHS silently replaces such a list.
func NamesArchitectures(source string) bool {
	for _, pattern := range []string{"CMakeLists.txt", "*/CMakeLists.txt", "*/*/CMakeLists.txt", "cmake/*.cmake", "cmake/*/*.cmake"} {
		names, _ := fs.Glob(os.DirFS(source), pattern)
		for _, name := range names {
			if data, _ := files.ReadRegular(filepath.Join(source, name), 1<<22); setsArchitectures().Match(data) {
				return true
			}
		}
		if !files.Exists(filepath.Join(source, "CMakeLists.txt")) && !files.Exists(filepath.Join(source, "setup.py")) {
			break // not a project, and perhaps a very large folder
		}
	}
	return false
}

// mayNameArchitectures reports whether a step's project sets its own architectures, or is fetched and cannot be read.
func mayNameArchitectures(s build.Step) bool {
	isFetched := len(s.Named) > 0 && !slices.ContainsFunc(s.Local, files.IsDir)
	return isFetched || slices.ContainsFunc(append([]string{s.Dir, s.Source}, s.Local...), NamesArchitectures)
}
