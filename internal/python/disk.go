package python

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// MaxMetadata bounds a file of a distribution's metadata; PyTorch's RECORD is under 2 MB.
const MaxMetadata = 64 << 20

// readText returns a file's content, or "" if the file cannot be read.
func readText(path string) string {
	data, _ := files.ReadRegular(path, MaxMetadata)
	return string(data)
}

// readIn is readText for a path in a folder.
func readIn(dir, name string) string { return readText(filepath.Join(dir, name)) }

// glob lists the paths under a folder that match a pattern. The folder's own name is no pattern.
func glob(dir, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(escapeGlob(dir), pattern))
	return paths
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`*`, `[*]`, `?`, `[?]`, `[`, `[[]`, `\`, `\\`).Replace(filepath.ToSlash(path))
}

// within joins each name to a folder.
func within(dir string, names ...string) []string {
	return list.Map(names, func(name string) string { return filepath.Join(dir, name) })
}

// hasAny reports whether a folder holds any of some names.
func hasAny(dir string, names ...string) bool {
	return slices.ContainsFunc(within(dir, names...), files.Exists)
}
