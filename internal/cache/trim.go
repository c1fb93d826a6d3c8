package cache

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"archc/compiler/mirror"
	"archc/internal/files"
	"archc/internal/list"
	"archc/plugins/projects"
)

// What has not been used for maxIdle is trimmed. archc looks for such files once in each interval.
const (
	maxIdle  = 30 * 24 * time.Hour
	interval = 24 * time.Hour
)

// Clean removes all that no running build uses.
func Clean() error { return removeUnusedSince(time.Now()) }

// Trim removes what has long been unused, if it is time to look.
func Trim() {
	dir, exists := files.PeekCache("")
	mark := filepath.Join(dir, "trimmed")
	info, err := os.Stat(mark)
	isDue := err != nil || time.Since(info.ModTime()).Abs() >= interval
	if exists && isDue && files.Write(mark, nil, 0o644) == nil {
		files.Touch(mark)
		_ = removeUnusedSince(time.Now().Add(-maxIdle)) // what stays is tried again
	}
}

// Hold keeps a policy's caches from being removed until release is called.
func Hold(fingerprint string) (release func()) {
	dir, _ := files.PeekCache(projects.CacheFolder)
	lock := lockOf(filepath.Join(dir, files.Key(fingerprint)))
	_, _ = lock.TryRLock()
	return func() { _ = lock.Close() }
}

// lockOf returns the lock of a policy's folder in the cache.
func lockOf(policy string) *flock.Flock {
	return flock.New(filepath.Join(policy, projects.FingerprintFile), flock.SetFlag(os.O_RDONLY))
}

func removeUnusedSince(since time.Time) error {
	isUnused := func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && !info.ModTime().After(since)
	}
	var errs []error
	for _, path := range list.Filter(entriesOf(noteFolders...), isUnused) {
		errs = append(errs, os.RemoveAll(path))
	}
	for _, policy := range list.Filter(entriesOf(projects.CacheFolder), isUnused) {
		errs = append(errs, emptyPolicy(policy, isUnused))
	}
	for _, m := range mirror.Stored() {
		errs = append(errs, m.Renew())
	}
	for _, path := range mirror.OtherPrograms() {
		errs = append(errs, os.Remove(path))
	}
	return cmp.Or(list.Filter(errs, func(err error) bool { return !errors.Is(err, fs.ErrNotExist) })...)
}

// emptyPolicy removes what pip and uv built. The fingerprint stays, since a shell's variables may still name it.
func emptyPolicy(policy string, isUnused func(string) bool) error {
	lock := lockOf(policy)
	defer func() { _ = lock.Close() }()
	if isFree, err := lock.TryLock(); !isFree && err == nil { // a build holds it
		return nil
	}
	var errs []error
	for _, path := range projects.Built(policy) {
		// A shell may have had its variables for long, and then only the contents show that they are still in use.
		if isUnused(path) && list.Every(pathsIn(path), isUnused) {
			errs = append(errs, os.RemoveAll(path))
		}
	}
	return cmp.Or(errs...)
}
