package buildenv

import (
	"errors"
	"os"
	"strings"

	"archc/compiler"
	"archc/compiler/mirror"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/policy"
)

// AdoptCMakeFolder answers archc's toolchain file. It returns the mirror that a build folder should compile with, given
// the toolchain file that the folder was last configured with, and the compiler that it has so far, if any.
func AdoptCMakeFolder(folder, toolchain, current string) (mirror.Mirror, error) {
	m, ok := mirror.Of(toolchain)
	if !ok { // the user's own toolchain file includes archc's
		self, _ := os.Executable()
		m, ok = mirror.Of(self)
	}
	if !ok {
		return "", fix.Advise("run `archc cmake`").Errorf("this command is for archc's CMake toolchain files")
	}
	pins, err := m.Pins()
	if err != nil {
		return "", err
	}
	current, _, _ = strings.Cut(current, ";") // it may be a list, with flags
	fixed, isShim := mirror.Of(current)
	isUsersNVCC := current != "" && !isShim
	if isUsersNVCC {
		pins[policy.KeyNVCC.Variable()] = current
	}
	p, err := policy.Load(policy.Sources{Pins: pins})
	if err != nil {
		return "", err
	}
	shim, err := compiler.New(p)
	switch {
	case err != nil:
		return "", err
	case isShim: // CMake keeps the folder's compiler, so the folder gets the new pins
		return fixed, errors.Join(mirror.PinFolder(folder, fixed.NVCC(), pins), shim.Stamps().Renew(folder))
	case isUsersNVCC:
		if m, err = mirror.Make(shim.MirrorSpec(pins), ""); err != nil {
			return "", err
		}
	}
	return m, errors.Join(mirror.UnpinFolder(folder), shim.Stamps().Renew(folder))
}

// PolicyToWatch is for a build system that configures a folder again when a file changes. It renews the stamps as the
// folder's shim would, and returns the policy file to watch, or "".
func PolicyToWatch(folder, shimPath string) (string, error) {
	pins, err := mirror.PinsOf(files.Real(shimPath), folder)
	if err != nil {
		return "", err
	}
	p, _, err := mirror.LoadPolicy(pins, policy.Sources{})
	if err != nil || !mirror.CanWatch(p.File) {
		return "", err
	}
	shim, err := compiler.New(p)
	if err != nil {
		return "", err
	}
	return p.File, shim.Stamps().LeavePolicyFileToBuild(folder)
}
