package mirror

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"

	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
)

// folderPinsFile holds the pins that a build folder was last given. A folder may keep the first compiler that it saw,
// as CMake's do, and a later --target then has to reach the shim of an earlier mirror.
const folderPinsFile = ".archc-pins.toml"

// PinFolder gives a build folder's shim other pins than its mirror's.
func PinFolder(folder, shim string, pins policy.Pins) error {
	pins = maps.Clone(pins)
	pins[record.ShimVariable] = files.Real(shim)
	return files.Write(filepath.Join(folder, folderPinsFile), pins.Encode(), 0o644)
}

// UnpinFolder undoes PinFolder.
func UnpinFolder(folder string) error {
	if err := os.Remove(filepath.Join(folder, folderPinsFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// PinsOf returns the pins of a shim that runs in dir: its build folder's, if that has any for this shim, and else its
// mirror's.
func PinsOf(shim, dir string) (policy.Pins, error) {
	pins, err := folderPins(dir)
	if err != nil {
		return nil, err
	}
	mirrors, err := policy.PinsBeside(shim)
	if len(pins) == 0 || pins[record.ShimVariable] != shim {
		return mirrors, err
	}
	// The folder still has the lists of architectures that it was configured with.
	pins[record.ExportsVariable] += " " + mirrors[record.ExportsVariable]
	return pins, nil
}

// folderPins reads the pins of the build folder that dir is in. Another user's do not count.
func folderPins(dir string) (policy.Pins, error) {
	folder, ok := BuildFolder(dir)
	if !ok {
		return nil, nil
	}
	path := filepath.Join(folder, folderPinsFile)
	if info, err := os.Stat(path); err == nil && files.Trusted(info) {
		return policy.ReadPins(path)
	}
	return nil, nil
}

// LoadPolicy reads the policy of a shim with these pins. A build folder outlives its policy file, and still has to
// build: lostFile is then the file that the pins name.
func LoadPolicy(pins policy.Pins, flags policy.Sources) (p *policy.Policy, lostFile string, err error) {
	if os.Getenv(record.UnpinnedVariable) == "" {
		flags.Pins = maps.Clone(pins)
	}
	if file := flags.Pins[policy.FileVariable]; file != "" {
		if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
			lostFile = file
			flags.Pins[policy.FileVariable] = policy.NoFile
		}
	}
	p, err = policy.Load(flags)
	return p, lostFile, err
}

// IsShim reports whether a program is a mirror's shim, even if the mirror's pins cannot be read.
func IsShim(path string) bool {
	pins, err := policy.PinsBeside(path)
	return pins != nil || err != nil
}

// RunningShim returns the path by which builds know this program, and reports whether it is a mirror's shim. A mirror's
// bin/nvcc may be a script that starts this program from another folder of the mirror.
func RunningShim() (path string, isMirrors bool) {
	self, _ := os.Executable()
	if !IsShim(self) {
		return self, false
	}
	return filepath.Join(filepath.Dir(filepath.Dir(self)), shimPath), true
}

// ShimInEffect returns the shim of the mirror that a build would call, or "" if the environment leads to none.
func ShimInEffect() string {
	var candidates []string
	for _, variable := range []string{"CUDA_HOME", "CUDA_PATH"} {
		if home := os.Getenv(variable); home != "" {
			candidates = append(candidates, filepath.Join(home, shimPath))
		}
	}
	named, _ := nvcc.MentionIn(os.Getenv("CUDACXX"))
	onPath, _ := exec.LookPath("nvcc")
	shim, _ := list.Find(list.Map(append(candidates, named.Path, onPath), files.Real), IsShim)
	return shim
}
