package compiler

import (
	"io/fs"
	"os"
)

// fileStates is how files looked before a compile; nil for one that was not there.
type fileStates map[string]fs.FileInfo

func snapshot(paths []string) fileStates {
	states := fileStates{}
	for _, path := range paths {
		states[path], _ = os.Stat(path)
	}
	return states
}

// removeChanged deletes what the compile wrote, and leaves what it never got to.
func (states fileStates) removeChanged() {
	for path, before := range states {
		now, err := os.Stat(path)
		if err == nil && now.Mode().IsRegular() &&
			(before == nil || !os.SameFile(before, now) || !now.ModTime().Equal(before.ModTime()) || now.Size() != before.Size()) {
			_ = os.Remove(path)
		}
	}
}
