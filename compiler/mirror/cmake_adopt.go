package mirror

import (
	"errors"
	"os"
	"strings"

	"archc/compiler"
	"archc/internal/fix"
	"archc/internal/policy"
)

// AdoptCMakeFolder answers archc's toolchain file. It returns the mirror that a build folder should compile with, given the
// toolchain file that it was last configured with and the compiler that it has so far.
func AdoptCMakeFolder(folder, toolchain, current string) (Mirror, error) {
	self, _ := os.Executable()
	mirror, ok := Of(toolchain)
	if !ok { // the user's own toolchain file includes archc's
		if mirror, ok = Of(self); !ok {
			return "", fix.Advise("run `archc cmake`").Errorf("this command is for archc's CMake toolchain files")
		}
	}
	pins, err := mirror.Pins()
	if err != nil {
		return "", err
	}
	current, _, _ = strings.Cut(current, ";") // it may be a list, with flags
	fixed, isShim := Of(current)
	if current != "" && !isShim {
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
	case isShim:
		return fixed, errors.Join(compiler.PinFolder(folder, fixed.NVCC(), pins), shim.Restamp(folder))
	case current != "":
		if mirror, err = Make(shim, pins, ""); err != nil {
			return "", err
		}
	}
	return mirror, errors.Join(compiler.UnpinFolder(folder), shim.Restamp(folder))
}
