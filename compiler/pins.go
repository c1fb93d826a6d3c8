package compiler

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/policy"
)

// A build folder may keep the first compiler that it saw, as CMake's do. A later --target then has to reach the shim of
// an earlier mirror, so the folder holds the pins that it was last given.
const (
	folderPinsFile = ".archc-pins.toml"
	pinnedShim     = "ARCHC_SHIM" // in that file: the one shim that it is for
)

// UnpinnedVariable is set by `archc run`, whose environment holds all of its settings. A setting that it lacks must not
// come from the pins of an earlier run.
const UnpinnedVariable = "ARCHC_UNPINNED"

// PinFolder gives a build folder's shim other pins than its mirror's.
func PinFolder(folder, shim string, pins policy.Pins) error {
	pins = maps.Clone(pins)
	pins[pinnedShim] = files.Real(shim)
	return files.Write(filepath.Join(folder, folderPinsFile), pins.Encode(), 0o644)
}

// UnpinFolder undoes PinFolder.
func UnpinFolder(folder string) error {
	if err := os.Remove(filepath.Join(folder, folderPinsFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// pinsOf returns the pins of the shim at self when it runs in dir.
func pinsOf(self, dir string) (policy.Pins, error) {
	if folder, ok := BuildFolder(dir); ok {
		path := filepath.Join(folder, folderPinsFile)
		if info, err := os.Stat(path); err == nil && files.Trusted(info) {
			pins, err := policy.ReadPins(path)
			if err != nil {
				return nil, err
			}
			if pins[pinnedShim] == self {
				first, _ := policy.PinsBeside(self) // the folder still has the list that it was configured with
				pins[rewrite.ExportsVariable] += " " + first[rewrite.ExportsVariable]
				return pins, nil
			}
		}
	}
	return policy.PinsBeside(self)
}
