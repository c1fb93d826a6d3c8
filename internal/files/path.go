package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Join returns the clean, absolute path that the kernel would open from dir. filepath.Join takes "link/.." for the
// folder that holds the link, where the kernel goes up from the link's target.
func Join(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + string(filepath.Separator) + path
	}
	parts := strings.Split(filepath.ToSlash(path), "/")
	for i, part := range slices.Backward(parts) {
		if part != ".." {
			continue
		}
		above := strings.Join(parts[:i+1], "/")
		resolved, err := filepath.EvalSymlinks(above)
		if err == nil && !IsSame(resolved, filepath.Clean(above)) {
			return filepath.Join(resolved, filepath.Join(parts[i+1:]...))
		}
		break
	}
	return filepath.Clean(path)
}

// Abs is Join from this process's folder.
func Abs(path string) string {
	if filepath.IsAbs(path) {
		return Join("", path)
	}
	dir, err := os.Getwd()
	if err != nil { // the folder has been deleted
		return path
	}
	return Join(dir, path)
}

// Real returns the absolute path with links resolved, or as much of that as can be had.
func Real(path string) string {
	path = Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// IsSame reports whether two paths lead to one file or folder.
func IsSame(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Upward lists dir and then each folder above it.
func Upward(dir string) []string {
	dirs := []string{dir}
	for filepath.Dir(dir) != dir {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
