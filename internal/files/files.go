// Package files holds the ways in which archc uses the disk: it never waits on a pipe, writes a file whole or not at
// all, and has a cache of its own.
package files

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Write replaces path with data in one step, making its folder if needed. A file that already holds data
// is left alone, so that its time does not set off a rebuild.
func Write(path string, data []byte, mode fs.FileMode) error {
	if old, err := ReadRegular(path, int64(len(data))); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return WriteFrom(path, bytes.NewReader(data), mode)
}

// WriteFrom replaces path with all of r in one step.
func WriteFrom(path string, r io.Reader, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), ".archc-*")
	if err != nil {
		return err
	}
	if err := tmp.Chmod(mode); err != nil {
		return errors.Join(err, tmp.Close(), os.Remove(tmp.Name()))
	}
	return finish(tmp, r, path)
}

// Deliver replaces path with all of r in one step. The new file is made in path's own folder, so its mode, group and
// ACL are those that any program's would get there.
func Deliver(path string, r io.Reader) error { return deliver(path, r, nil) }

// Overwrite is Deliver, but a file that is there keeps its mode and group, as if it were written in place.
func Overwrite(path string, r io.Reader) error {
	old, _ := os.Stat(path)
	return deliver(path, r, old)
}

func deliver(path string, r io.Reader, like fs.FileInfo) error {
	tmp, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".archc-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if like != nil {
		copyOwner(tmp, like)
		_ = tmp.Chmod(like.Mode()) // some file systems have no modes
	}
	return finish(tmp, r, path)
}

// finish fills a temporary file and renames it, or else removes it.
func finish(tmp *os.File, r io.Reader, path string) error {
	_, err := io.Copy(tmp, r)
	err = errors.Join(err, tmp.Close())
	if err == nil {
		err = os.Rename(tmp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
	}
	return err
}

// Link replaces path with a symbolic link in one step.
func Link(target, path string) error {
	return Replace(path, func(draft string) error { return os.Symlink(target, draft) })
}

// Replace puts a new file, link or folder at path in one step. create makes it under a hidden name in the same folder.
// After an error nothing of it is left, and path is as it was.
func Replace(path string, create func(draft string) error) error {
	draft := filepath.Join(filepath.Dir(path), ".archc-"+rand.Text())
	err := create(draft)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.RemoveAll(draft)
	}
	return err
}

// Create writes a new file, whole or not at all. It fails with fs.ErrExist if anything is at path.
func Create(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, f.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

// ErrTooLarge says that a file is over the limit given to ReadRegular.
var ErrTooLarge = errors.New("too large")

var errNotRegular = errors.New("not a regular file")

// ReadRegular reads a file of at most limit bytes. It refuses pipes and devices, which could block forever.
func ReadRegular(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: path, Err: errNotRegular}
	case info.Size() > limit:
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)}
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
		return nil, nil, &fs.PathError{Op: "read", Path: path, Err: errNotRegular}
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
