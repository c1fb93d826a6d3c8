package plugins

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/text"
)

// CacheFile marks a CMake build folder.
const CacheFile = "CMakeCache.txt"

// cmakeCache is a build folder's variables.
type cmakeCache map[string]string

// ReadCache returns nil for a folder that CMake has not configured.
func ReadCache(folder string) cmakeCache {
	data, err := files.ReadRegular(filepath.Join(folder, CacheFile), 1<<26)
	if err != nil {
		return nil
	}
	cache := cmakeCache{}
	for line := range strings.Lines(string(data)) {
		typed, value, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
		if name, _, _ := strings.Cut(typed, ":"); ok && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") {
			cache[name] = value
		}
	}
	return cache
}

// Compiler is the nvcc that the folder is fixed to, if any.
func (c cmakeCache) Compiler() string {
	for _, name := range []string{"CMAKE_CUDA_COMPILER", "CUDA_NVCC_EXECUTABLE"} {
		if filepath.IsAbs(c[name]) {
			return c[name]
		}
	}
	return ""
}

var cudaSwitch = text.Pattern(`(?i)^(\w+_(WITH|USE|ENABLE|BUILD)_CUDA|(WITH|USE|ENABLE|BUILD)_CUDA|CUDA_ENABLED?|\w+_CUDA|CUDA)$`)

// SwitchesOff names the project's options that look like its switch for CUDA and are off.
func (c cmakeCache) SwitchesOff() []string {
	var off []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if cudaSwitch().MatchString(name) && !strings.HasPrefix(name, "CMAKE_") && slices.Contains([]string{"OFF", "0", "NO", "FALSE", "N"}, strings.ToUpper(c[name])) {
			off = append(off, name)
		}
	}
	return off
}
