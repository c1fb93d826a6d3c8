package archdb

import (
	"slices"
	"strings"
)

type libraryRow struct {
	Prefixes []string
	Sourced
}

type distributionRow struct {
	Names []string
	Sourced
}

// ChoosesContainer reports whether a library, given by its file name or soname, picks among
// per-architecture containers at run time, so that no one container has to run everywhere.
func ChoosesContainer(library string) bool {
	name := strings.TrimPrefix(strings.ToLower(library), "lib")
	for _, row := range db().Libraries {
		for _, prefix := range row.Prefixes {
			// libcublas.so.12, libcudnn_ops.so.9, libnccl-1a2b3c.so and cublas64_12.dll; not libnccl2go.so.
			rest, ok := strings.CutPrefix(name, prefix)
			if ok && rest != "" && (strings.Contains(".-_", rest[:1]) || strings.HasPrefix(rest, "64_")) {
				return true
			}
		}
	}
	return false
}

// NeedsCUDA reports whether a Python distribution is broken when it has no device code beside a CUDA build
// of PyTorch.
func NeedsCUDA(distribution string) bool {
	same := func(name string) bool { return squash(name) == squash(distribution) }
	return slices.ContainsFunc(db().Distributions, func(row distributionRow) bool { return slices.ContainsFunc(row.Names, same) })
}
