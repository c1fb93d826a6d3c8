package toolkits

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

func (k Toolkit) root() string { return filepath.Dir(filepath.Dir(k.NVCC)) }

func (k Toolkit) glob(patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(k.root()), pattern)
		paths = append(paths, list.Map(names, func(name string) string { return filepath.Join(k.root(), name) })...)
	}
	return paths
}

// Libraries lists its shared libraries.
func (k Toolkit) Libraries() []string {
	return k.glob("lib64/*.so*", "targets/*/lib/*.so*", "lib/libcu*.so*", "lib/libn[vp]*.so*")
}

// isDependency reports whether it came as a wheel, or is conda's without the package that puts its parts together.
func (k Toolkit) isDependency() bool {
	isCondas := files.IsDir(filepath.Join(k.root(), "conda-meta"))
	isPartial := k.glob("include/cuda_runtime.h", "targets/*/nvvm/bin/cicc") == nil
	return strings.Contains(k.NVCC, "-packages/nvidia/") || isCondas && isPartial
}
