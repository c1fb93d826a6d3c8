// Package files holds the ways in which archc writes to disk: whole or not at all, and in its own cache.
package files

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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
	_, err = io.Copy(tmp, r)
	if err = errors.Join(err, tmp.Chmod(mode), tmp.Close()); err == nil {
		err = os.Rename(tmp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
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
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// ErrTooLarge says that a file is over the limit given to ReadRegular.
var ErrTooLarge = errors.New("too large")

// ReadRegular reads a file of at most limit bytes. It refuses pipes and devices, which could block forever.
func ReadRegular(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	case info.Size() > limit:
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)}
	}
	return os.ReadFile(path)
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

// Real returns the absolute path with links resolved, or as much of that as can be had.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// Upward lists dir and then each folder above it.
func Upward(dir string) []string {
	dirs := []string{dir}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}

// Key names a file in the cache after what it depends on.
func Key(parts ...string) string {
	h := sha256.New()
	for _, p := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(p), p)
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// Cache returns a folder in archc's cache, made if needed. Builds in containers often have no home that
// they can write to; those get a private folder under the temporary one.
func Cache(sub string) (string, error) {
	if base, err := os.UserCacheDir(); err == nil {
		dir := filepath.Join(base, "archc", sub)
		if os.MkdirAll(dir, 0o755) == nil && writable(dir) {
			return dir, nil
		}
	}
	private := filepath.Join(os.TempDir(), fmt.Sprintf("archc-%d", os.Getuid()))
	err := os.MkdirAll(private, 0o700)
	if info, statErr := os.Lstat(private); err == nil && (statErr != nil || !info.IsDir() || !Trusted(info)) {
		err = fmt.Errorf("%s belongs to someone else", private)
	}
	if err == nil {
		err = os.MkdirAll(filepath.Join(private, sub), 0o755)
	}
	if err != nil {
		return "", fmt.Errorf("no folder for archc's cache: %w\nfix: set XDG_CACHE_HOME to a folder that you can write to", err)
	}
	return filepath.Join(private, sub), nil
}
