package files

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"archc/internal/text"
)

// Replace puts a new file, link or folder at path in one step. create makes it under a hidden name in the same folder.
// After an error nothing of it is left, and path is as it was.
func Replace(path string, create func(draft string) error) error {
	draft := DraftName(path)
	err := create(draft)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.RemoveAll(draft)
	}
	return err
}

// DraftName returns a new hidden name beside path, under which its replacement can be made.
func DraftName(path string) string { return filepath.Join(filepath.Dir(path), ".archc-"+rand.Text()) }

// IsDraft reports whether a path came from DraftName.
func IsDraft(path string) bool { return draftName().MatchString(filepath.Base(path)) }

var draftName = text.Pattern(`^\.archc-[A-Z2-7]{26,}$`)

// Link replaces path with a symbolic link in one step.
func Link(target, path string) error {
	return Replace(path, func(draft string) error { return os.Symlink(target, draft) })
}

// Write is WriteFrom, but a file that already holds data is left alone, so that its time does not set off a rebuild.
func Write(path string, data []byte, mode fs.FileMode) error {
	if old, err := ReadRegular(path, int64(len(data))); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return WriteFrom(path, bytes.NewReader(data), mode)
}

// WriteFrom replaces path with all of r in one step, making its folder if needed. The file gets exactly this mode,
// whatever the umask.
func WriteFrom(path string, r io.Reader, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	setMode := func(f *os.File) error { return f.Chmod(mode) }
	return Replace(path, func(draft string) error { return writeNew(draft, r, 0o600, setMode) })
}

// Deliver replaces path with all of r in one step. The new file is made in path's own folder, so its mode, group and
// ACL are those that any program's would get there.
func Deliver(path string, r io.Reader) error {
	return Replace(path, func(draft string) error { return writeNew(draft, r, 0o666, nil) })
}

// Overwrite is Deliver, but a file that is there keeps its mode and group, as if it were written in place.
func Overwrite(path string, r io.Reader) error {
	return Replace(path, func(draft string) error {
		return writeNew(draft, r, 0o666, func(f *os.File) error {
			if old, err := os.Stat(path); err == nil {
				CopyOwner(f, old)
				_ = f.Chmod(old.Mode()) // some file systems have no modes
			}
			return nil
		})
	})
}

// Create writes a new file, and leaves none if that fails. Its error is fs.ErrExist if anything is at path, so of
// several processes that try at once only one succeeds.
func Create(path string, data []byte) error { return writeNew(path, bytes.NewReader(data), 0o666, nil) }

// writeNew makes a file that is not there yet, and removes it again after an error. prepare, unless it is nil, gets the
// file while it is still empty.
func writeNew(path string, r io.Reader, mode fs.FileMode, prepare func(*os.File) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if prepare != nil {
		err = prepare(f)
	}
	if err == nil {
		_, err = io.Copy(f, r)
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// WriteThrough writes a file that the user named as a shell's ">" would: through a link, and into a pipe, a device or
// this process's own output. A plain file is replaced in one step. It gives up waiting for a pipe's reader when ctx
// ends.
func WriteThrough(ctx context.Context, path string, data []byte) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && IsLink(path): // it leads to a file that is yet to be made
		return os.WriteFile(path, data, 0o666)
	case err != nil:
		return Write(path, data, 0o644)
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if own, err := stream.Stat(); err == nil && os.SameFile(info, own) {
			_, err := stream.Write(data)
			return err
		}
	}
	if info.Mode().IsRegular() && IsSame(path, Real(path)) {
		return Overwrite(Real(path), bytes.NewReader(data))
	}
	written := make(chan error, 1)
	go func() { written <- os.WriteFile(path, data, 0o666) }()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Scratch returns an empty temporary file that has no name, so it goes when it is closed or the process is killed.
func Scratch() (*os.File, error) {
	f, err := os.CreateTemp("", "archc-scratch-")
	if err == nil {
		_ = os.Remove(f.Name())
	}
	return f, err
}
