package archdb

import (
	"cmp"
	"slices"
	"strings"
)

// NeedsCUDA reports whether a Python distribution is broken when it has no device code beside a CUDA build
// of PyTorch.
func NeedsCUDA(distribution string) bool {
	return pythonDB().Distributions.has(distribution, func(a, b string) bool { return squash(a) == squash(b) })
}

// ChoosesKernels reports whether a Python distribution is known to launch only the kernels that a GPU has.
func ChoosesKernels(distribution string) bool {
	return pythonDB().Choosing.has(distribution, func(a, b string) bool { return squash(a) == squash(b) })
}

type releasesRow struct {
	Name     string
	Versions []string // the start of each
	Sourced
}

// ReleaseNeedsCUDA is NeedsCUDA for one version, as some releases have no kernels by design.
func ReleaseNeedsCUDA(distribution, version string) bool {
	return NeedsCUDA(distribution) && !slices.ContainsFunc(pythonDB().WithoutKernels, func(row releasesRow) bool {
		return row.Name == distribution && matchesAny(version, row.Versions, strings.HasPrefix)
	})
}

// MainPackage returns the Python package that a project is known by, given any top-level package that it installs.
func MainPackage(name string) string { return cmp.Or(pythonDB().SecondPackages.Means[name], name) }
