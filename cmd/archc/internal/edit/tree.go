package edit

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"archc/archdb/files"
	"archc/archdb/fix"
)

// editRoot fails only if no more can be done.
func (e *editor) editRoot(r *root, jobs []job) error {
	switch {
	case r.output == "" || e.DryRun:
		for _, j := range jobs {
			e.editFile(j, j.real)
		}
		return context.Cause(e.ctx)
	case r.isDir:
		return e.editTree(r, jobs)
	}
	// Of a file that was named and is refused, there is no output; one that needs no edit is copied.
	first, output := len(e.Changes), realOfNew(r.output)
	r.isWritten = len(jobs) > 0 && e.editFile(jobs[0], output)
	isTurnedDown := func(c Change) bool { return c.Refusals != nil || c.Err != nil }
	if changes := e.Changes[first:]; !r.isWritten && !slices.ContainsFunc(changes, isTurnedDown) {
		if err := e.copyFile(r.real, output); err != nil {
			return err
		}
		r.isWritten = true
	}
	if r.isWritten {
		e.noteOutputs(first, func(Change) string { return r.output })
	}
	return context.Cause(e.ctx)
}

func (e *editor) noteOutputs(first int, outputOf func(Change) string) {
	for i := first; i < len(e.Changes); i++ {
		e.Changes[i].Output = outputOf(e.Changes[i])
	}
}

// editTree makes an edited copy of a folder under a hidden name, and renames it once it is whole.
func (e *editor) editTree(r *root, jobs []job) error {
	output := realOfNew(r.output)
	if err := os.MkdirAll(filepath.Dir(output), 0o777); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(filepath.Dir(output), ".archc-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	staged := func(real string) string {
		name, _ := r.inside(real)
		return filepath.Join(stage, name)
	}
	// The files to edit come last, when the RECORDs that name them are there.
	modes, err := e.copyTree(r.real, staged, jobs)
	if err != nil {
		return err
	}
	first := len(e.Changes)
	for _, j := range jobs {
		if e.editFile(j, staged(j.real)) {
			continue
		}
		if err := e.copyFile(j.real, staged(j.real)); err != nil {
			return err
		}
	}
	e.noteOutputs(first, func(c Change) string {
		name, _ := r.inside(files.Real(c.Location.Path))
		return filepath.Join(r.output, name)
	})
	for _, folder := range slices.Backward(modes) {
		err = cmp.Or(err, os.Chmod(folder.path, folder.mode))
	}
	if err := cmp.Or(err, context.Cause(e.ctx)); err != nil {
		return err
	}
	_ = os.Remove(output) // only if it is an empty folder
	err = os.Rename(stage, output)
	r.isWritten, e.written = err == nil, nil
	return err
}

type folderMode struct {
	path string
	mode fs.FileMode
}

// copyTree copies all but the jobs' files. It returns the folders' modes, which may forbid writing, parents first.
func (e *editor) copyTree(from string, staged func(string) string, jobs []job) (modes []folderMode, err error) {
	err = filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil || e.ctx.Err() != nil:
			return cmp.Or(err, context.Cause(e.ctx))
		case info.IsDir():
			modes = append(modes, folderMode{staged(path), info.Mode()})
			return os.MkdirAll(staged(path), 0o700)
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(path)
			if err != nil {
				return err
			}
			return os.Symlink(target, staged(path))
		case !info.Mode().IsRegular():
			return fix.Advise("use --in-place, or name a folder without it").Errorf("%s cannot be copied, as it is no regular file", path)
		case slices.ContainsFunc(jobs, func(j job) bool { return j.real == path }):
			return nil
		}
		return e.copyFile(path, staged(path))
	})
	return modes, err
}
