package rewrite

import (
	"archc/compiler/internal/probe"
	"archc/compiler/internal/route"
	"archc/compiler/nvcc"
)

// Untouched says why a line passes as it is whatever the policy, and is empty for any other line.
func Untouched(l *nvcc.Line) string {
	r, _ := route.Untouched(l)
	return r.Why
}

// IsProbeFile reports whether a file is named like the source or output of a build system's check.
func IsProbeFile(path string) bool { return probe.IsFile(path) }

// IsProbeFolder reports whether a folder's name is that of a build system's place for checks.
func IsProbeFolder(name string) bool { return probe.IsFolder(name) }
