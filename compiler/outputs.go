package compiler

import (
	"cmp"
	"io/fs"
	"os"

	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
)

// fileStates is how files looked before a compile. A file that was not there has nil.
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
		if now, err := os.Stat(path); err == nil && now.Mode().IsRegular() && !isUnchanged(before, now) {
			_ = os.Remove(path)
		}
	}
}

func isUnchanged(before, now fs.FileInfo) bool {
	return before != nil && os.SameFile(before, now) && now.ModTime().Equal(before.ModTime()) &&
		now.Size() == before.Size()
}

// keepUsualNames copies what --keep has left to the names that the build expects, which added architectures change.
func keepUsualNames(plan *rewrite.Plan) error {
	renamed := nvcc.RenamedByKeep(plan.Gencodes(rewrite.Kept, rewrite.Dropped), built(plan))
	var first error
	for _, start := range plan.Line.Intermediates() {
		for _, name := range renamed {
			if content, closeFile, err := files.OpenRegular(start + name.Built); err == nil {
				first = cmp.Or(first, files.Overwrite(start+name.Asked, content))
				closeFile()
			}
		}
	}
	return first
}
