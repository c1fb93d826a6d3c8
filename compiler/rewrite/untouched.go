package rewrite

import (
	"archc/compiler/nvcc"
)

// Untouched says why a line passes as it is whatever the policy, and is empty for any other line.
func Untouched(l *nvcc.Line) string {
	r, _ := LeftUntouched(l)
	return r.Why
}

// IsProbeFile reports whether a file is named like the source or output of a build system's check.
func IsProbeFile(path string) bool { return IsFile(path) }

// IsProbeFolder reports whether a folder's name is that of a build system's place for checks.
func IsProbeFolder(name string) bool { return IsFolder(name) }
