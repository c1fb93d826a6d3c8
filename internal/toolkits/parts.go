package toolkits

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/text"
)

func (k Toolkit) root() string { return filepath.Dir(filepath.Dir(k.NVCC)) }

func (k Toolkit) glob(patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(k.root()), pattern)
		paths = append(paths, text.Map(names, func(name string) string { return filepath.Join(k.root(), name) })...)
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

// VersionOf returns the CUDA version of one of a toolkit's compilers, or zero. A binary has it in its bytes, so only a
// script is asked.
func VersionOf(path string) archdb.CUDA {
	const largest, sign = 1 << 30, "Cuda compilation tools, release "
	content, _ := files.ReadRegular(path, largest)
	if bytes.HasPrefix(content, []byte("#!")) {
		said, _ := host.Ask(path, "--version")
		content = []byte(said)
	}
	for rest, found := content, true; found; {
		_, rest, found = bytes.Cut(rest, []byte(sign))
		version, _, _ := bytes.Cut(rest[:min(len(rest), 8)], []byte(","))
		if v, ok := archdb.ParseCUDA(string(version)); ok {
			return v
		}
	}
	return 0
}
