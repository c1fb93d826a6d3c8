// Package mirror holds what lets a build find the shim and its settings, long after the archc that set it up has ended:
//
//   - The mirror is a CUDA_HOME of links to a real toolkit, with the shim as its bin/nvcc (make.go, layout.go,
//     program.go, store.go).
//   - Pins are the settings of a mirror's shim, which a build folder may replace (pins.go).
//   - Stamps make a build folder compile again what another policy would compile otherwise (stamp.go).
package mirror

import (
	"os"
	"path/filepath"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
)

// These are paths in a mirror.
const (
	shimPath       = "bin/nvcc"
	ownFolder      = "archc"           // holds archc under its own name, and CMake toolchain files
	librariesLink  = "archc/libraries" // leads to the toolkit's own folder of libraries
	toolsView      = "no-libraries"
	runtimeHeader  = "include/cuda_runtime.h"
	runtimeLibrary = "lib64/libcudart.so"
)

// Mirror is the path of a mirror.
type Mirror string

// NVCC is the mirror's shim. It is no symbolic link, so that tools which resolve links stay in the mirror, and build
// folders outlive the archc that made them.
func (m Mirror) NVCC() string { return m.path(shimPath) }

// Own is the path of a file of archc's in the mirror.
func (m Mirror) Own(name string) string { return m.path(ownFolder + "/" + name) }

// WithoutLibraries is a view of the mirror that has only its programs and headers. A tool that is pointed at it takes
// the libraries from where nvcc says that they are, so that what it links does not depend on the mirror.
func (m Mirror) WithoutLibraries() string { return m.path(toolsView) }

// LinkFolder is the folder that a linker has to search since the toolkit's own will not do, or "".
func (m Mirror) LinkFolder() string {
	if target, _ := os.Readlink(m.path(runtimeLibrary)); unversioned(filepath.Base(target)) != "" {
		return m.path("lib64")
	}
	return ""
}

// Pins reads what the mirror pins.
func (m Mirror) Pins() (policy.Pins, error) { return policy.ReadPins(m.path(policy.PinsFile)) }

// Of returns the mirror that a file lies in, if any.
func Of(path string) (Mirror, bool) { return around(filepath.Dir(path)) }

// around returns the mirror that an absolute folder is, or lies in.
func around(folder string) (Mirror, bool) {
	if !filepath.IsAbs(folder) {
		return "", false
	}
	dir, ok := list.Find(files.Upward(folder), func(dir string) bool { return Mirror(dir).has(policy.PinsFile) })
	return Mirror(dir), ok
}

func (m Mirror) has(name string) bool { return files.Exists(m.path(name)) }

func (m Mirror) path(name string) string { return filepath.Join(string(m), name) }
