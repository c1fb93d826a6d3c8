// Package cmake writes the toolchain file that puts the shim into a CMake build, and reads build folders.
package cmake

import (
	_ "embed"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/text"
	"archc/plugins/home"
)

//go:embed toolchain.cmake
var template string

// Toolchain writes a mirror's toolchain file and returns its path. If chain is not empty, the file loads
// that one first.
func Toolchain(m home.Mirror, chain string) (string, error) {
	name := "toolchain.cmake"
	if chain != "" {
		if _, err := files.ReadRegular(chain, 1<<24); err != nil {
			return "", fix.Advise("give --chain the path of your own toolchain file").
				Errorf("cannot read the toolchain file to load: %w", err)
		}
		chain, _ = filepath.Abs(chain)
		name = "toolchain-" + files.Key(chain) + ".cmake"
	}
	content := strings.NewReplacer("@HOME@", quote(string(m)), "@CHAIN@", quote(chain)).Replace(template)
	return m.Own(name), files.Write(m.Own(name), []byte(content), 0o644)
}

// quote writes s as one argument in which CMake expands nothing.
func quote(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\n", `\n`, "\r", `\r`).Replace(s) + `"`
}

// CacheFile marks a CMake build folder.
const CacheFile = "CMakeCache.txt"

// Cache is a build folder's variables.
type Cache map[string]string

// ReadCache returns nil for a folder that CMake has not configured.
func ReadCache(folder string) Cache {
	data, err := files.ReadRegular(filepath.Join(folder, CacheFile), 1<<26)
	if err != nil {
		return nil
	}
	cache := Cache{}
	for line := range strings.Lines(string(data)) {
		typed, value, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
		if name, _, _ := strings.Cut(typed, ":"); ok && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") {
			cache[name] = value
		}
	}
	return cache
}

// Compiler is the nvcc that the folder is fixed to, if any.
func (c Cache) Compiler() string {
	for _, name := range []string{"CMAKE_CUDA_COMPILER", "CUDA_NVCC_EXECUTABLE"} {
		if filepath.IsAbs(c[name]) {
			return c[name]
		}
	}
	return ""
}

var cudaSwitch = text.Pattern(`(?i)^(\w+_(WITH|USE|ENABLE|BUILD)_CUDA|(WITH|USE|ENABLE|BUILD)_CUDA|CUDA_ENABLED?|\w+_CUDA|CUDA)$`)

// SwitchesOff names the project's options that look like its switch for CUDA and are off.
func (c Cache) SwitchesOff() []string {
	var off []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if cudaSwitch().MatchString(name) && !strings.HasPrefix(name, "CMAKE_") && slices.Contains([]string{"OFF", "0", "NO", "FALSE", "N"}, strings.ToUpper(c[name])) {
			off = append(off, name)
		}
	}
	return off
}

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
