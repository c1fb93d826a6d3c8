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
	dir, private := cachePath(sub)
	if !private && os.MkdirAll(dir, 0o755) == nil {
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
		return "", fix.Advise("set XDG_CACHE_HOME to a folder that you can write to").Errorf("no folder for archc's cache: %w", err)
	}
	return dir, nil
}

// PeekCache returns where Cache would put a folder, and makes nothing. It reports whether the folder is there to be read.
func PeekCache(sub string) (dir string, exists bool) {
	dir, private := cachePath(sub)
	if fallback := filepath.Join(privateCache(), sub); !IsDir(dir) && IsDir(fallback) {
		dir, private = fallback, true // making the usual one has failed before
	}
	return dir, IsDir(dir) && (!private || IsOwnFolder(privateCache()))
}

// Touch marks something in the cache as used now, so that it is not trimmed.
func Touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

func cachePath(sub string) (dir string, private bool) {
	if base, err := os.UserCacheDir(); err == nil {
		dir = filepath.Join(base, "archc", sub)
		if nearest, _ := list.Find(Upward(dir), Exists); IsDir(nearest) && Writable(nearest) {
			return dir, false
		}
	}
	return filepath.Join(privateCache(), sub), true
}

func privateCache() string { return filepath.Join(os.TempDir(), fmt.Sprintf("archc-%d", os.Getuid())) }
