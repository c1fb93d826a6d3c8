package files

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"archc/internal/fix"
	"archc/internal/list"
)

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
	dir, canWrite := usualCache(sub)
	if canWrite && os.MkdirAll(dir, 0o755) == nil {
		return dir, nil
	}
	dir = filepath.Join(privateCache(), sub)
	err := os.MkdirAll(privateCache(), 0o700)
	if err == nil && !IsOwnFolder(privateCache()) {
		err = fmt.Errorf("%s belongs to someone else", privateCache())
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return "", fix.Advise("set XDG_CACHE_HOME to a folder that you can write to").
			Errorf("no folder for archc's cache: %w", err)
	}
	return dir, nil
}

// PeekCache returns where Cache would put a folder, and whether the folder is there to be read. It makes nothing.
func PeekCache(sub string) (dir string, exists bool) {
	usual, canWrite := usualCache(sub)
	private := filepath.Join(privateCache(), sub)
	switch {
	case canWrite && IsDir(usual):
		return usual, true
	case canWrite && !IsDir(private): // if the private folder is there, making the usual one has failed before
		return usual, false
	}
	return private, IsDir(private) && IsOwnFolder(privateCache())
}

// Touch marks something in the cache as used now, so that it is not trimmed.
func Touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

// usualCache returns a folder in the user's cache, and whether the user may make it or write to it.
func usualCache(sub string) (dir string, canWrite bool) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", false
	}
	dir = filepath.Join(base, "archc", sub)
	nearest, _ := list.Find(Upward(dir), Exists)
	return dir, IsDir(nearest) && Writable(nearest)
}

func privateCache() string { return filepath.Join(os.TempDir(), fmt.Sprintf("archc-%d", os.Getuid())) }
