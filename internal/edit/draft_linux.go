package edit

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// descriptors is where a file without a name can be reached, to be given one.
const descriptors = "/proc/self/fd/"

// createNameless makes a file in the folder of a path. Its errors go by that path.
func createNameless(path string) (*os.File, error) {
	if _, err := os.Stat(descriptors); err != nil {
		return nil, err
	}
	fd, err := unix.Open(filepath.Dir(path), unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func giveName(f *os.File, name string) error {
	err := unix.Linkat(unix.AT_FDCWD, fmt.Sprint(descriptors, f.Fd()), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
	if err != nil {
		return &fs.PathError{Op: "write", Path: f.Name(), Err: err}
	}
	return nil
}
