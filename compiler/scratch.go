package compiler

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"archc/archdb/files"
	"archc/archdb/fix"
)

// newScratch makes a folder for a compile's temporary files, and clears away those of shims that were killed
// outright. Each folder is locked for as long as its shim lives.
func newScratch() (dir string, remove func(), err error) {
	parent := filepath.Join(files.Real(os.TempDir()), fmt.Sprintf("archc-scratch-%d", os.Getuid()))
	for range 100 { // another shim may remove the parent at any moment
		if err = os.Mkdir(parent, 0o700); err != nil && !os.IsExist(err) {
			break
		}
		if info, err := os.Lstat(parent); err == nil && (!info.IsDir() || !files.Trusted(info)) {
			parent += "_"
			continue
		}
		if dir, err = os.MkdirTemp(parent, fmt.Sprintf("%d-", os.Getpid())); !os.IsNotExist(err) {
			break
		}
	}
	if err != nil {
		return "", nil, fix.Advise("set TMPDIR to a folder that you can write to").
			Errorf("%w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	_ = lock.Lock() // where files cannot be locked, the process id still protects it
	others, _ := os.ReadDir(parent)
	for _, e := range others {
		pid, _, _ := strings.Cut(e.Name(), "-")
		if _, err := strconv.Atoi(pid); err == nil && !files.Exists("/proc/"+pid) {
			theirs := flock.New(filepath.Join(parent, e.Name(), "lock"))
			if free, _ := theirs.TryLock(); free {
				_ = os.RemoveAll(filepath.Join(parent, e.Name()))
			}
			_ = theirs.Close()
		}
	}
	return dir, func() { _, _, _ = os.RemoveAll(dir), lock.Close(), os.Remove(parent) }, nil
}
