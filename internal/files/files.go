// Package files holds the ways in which archc uses the disk: it never waits on a pipe, writes a file whole or not at
// all, and has a cache of its own.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

var errNotRegular = errors.New("not a regular file")

func readError(path string, cause error) error {
	return &fs.PathError{Op: "read", Path: path, Err: cause}
}

// ReadRegular reads a file of at most limit bytes. It refuses pipes and devices, which could block forever.
func ReadRegular(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, readError(path, errNotRegular)
	case info.Size() > limit:
		return nil, readError(path, fmt.Errorf("too large: the limit is %d bytes", limit))
	}
	return os.ReadFile(path)
}

// OpenRegular opens a file to be read in any order. It refuses pipes and devices without waiting for them.
func OpenRegular(path string) (r *io.SectionReader, closeFile func(), err error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	closeFile = func() { _ = f.Close() }
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		closeFile()
		return nil, nil, readError(path, errNotRegular)
	}
	return io.NewSectionReader(f, 0, info.Size()), closeFile, nil
}

// Exists reports whether path leads to a file or folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsLink reports whether path itself is a symbolic link.
func IsLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
