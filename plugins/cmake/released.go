package cmake

import (
	"io/fs"
	"os"
	"path/filepath"

	"archc/archdb/files"
	"archc/archdb/text"
)

var setsArchitectures = text.Pattern(`(?i)\bset\s*\(\s*CMAKE_CUDA_ARCHITECTURES\b`)

// NamesArchitectures reports whether the project in a folder plainly sets its own CUDA architectures. There are many
// other ways to, so archc itself does not ask; this stays for programs written against it.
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
