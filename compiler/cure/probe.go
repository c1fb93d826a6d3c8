package cure

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler/rewrite"
	"archc/internal/process"
	"archc/internal/text"
)

// A probe is a build system's test for a feature, where a cure would turn a no into a yes. More is taken for a probe
// here than in the shim: to miss a cure costs less than to miss a target.

var pythonsTemporary = text.Pattern(`^tmp[a-z0-9_]{8}$`)

// MayBeProbe reports whether a compile's file may belong to a probe.
func MayBeProbe(path string) bool {
	folders := strings.Split(filepath.Dir(path), "/")
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	return rewrite.IsProbeFile(path) || slices.ContainsFunc(folders, rewrite.IsProbeFolder) ||
		slices.ContainsFunc([]string{stem, folders[len(folders)-1]}, pythonsTemporary().MatchString) ||
		slices.Contains([]string{"flag_check", "flagcheck", "testfile", "has_function"}, stem) || path == os.DevNull
}

// IsCalledAsProbe reports whether this process was started in the way of a probe, whatever its files are named: by one
// who throws its errors away, by a CMake that configures, or by Make's $(shell).
func IsCalledAsProbe() bool {
	self := process.Self()
	if self.Stderr() == os.DevNull && callerOf(self).Stderr() != os.DevNull {
		return true
	}
	for child, parent := self, self.Parent(); parent > 1; child, parent = parent, parent.Parent() {
		switch args := parent.Args(); filepath.Base(args[0]) {
		case "cmake", "cmake3", "ccmake":
			if !slices.ContainsFunc(args, isOtherModeOfCMake) {
				return true
			}
		case "make", "gmake": // a recipe writes to Make's own output, or under --output-sync to a file
			if out := child.Stdout(); strings.HasPrefix(out, "pipe:") && out != parent.Stdout() {
				return true
			}
		}
	}
	return false
}

// callerOf looks past shells, which redirect their own output for the time of a command.
func callerOf(p process.ID) process.ID {
	caller := p.Parent()
	for slices.Contains([]string{"sh", "dash", "bash"}, filepath.Base(caller.Args()[0])) {
		caller = caller.Parent()
	}
	return caller
}

func isOtherModeOfCMake(arg string) bool {
	return slices.Contains([]string{"--build", "--install", "--workflow", "-E", "-P"}, arg)
}
