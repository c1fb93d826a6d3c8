//go:build unix

package budget

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// makePipe makes a named pipe, and opens it so that reading waits for others to write.
func makePipe(path string) (*os.File, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	// Another user who shares the cache, as under sudo -E, must be able to see whether the pipe is open. All that a
	// writer can do is wake its claim.
	if err := os.Chmod(path, 0o622); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|unix.O_NONBLOCK, 0)
}

func openToWrite(path string) (int, error) {
	return unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
}

// isOpen reports whether any process still has a named pipe open. In doubt, it has. But a pipe that this user may not
// open does not count: nobody would ever see it close.
func isOpen(path string) bool {
	fd, err := openToWrite(path)
	if err == nil {
		_ = unix.Close(fd)
	}
	return !errors.Is(err, unix.ENXIO) && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.EACCES)
}

// ring wakes whoever sleeps on a named pipe.
func ring(path string) {
	if fd, err := openToWrite(path); err == nil {
		_, _ = unix.Write(fd, []byte{0})
		_ = unix.Close(fd)
	}
}
