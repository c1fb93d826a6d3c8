package edit

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
)

// tree is the copy of a folder, while it is made under a hidden name.
type tree struct {
	*editor
	root    *root
	stage   string   // the hidden name
	folders []string // of the original, parents first
	outcome Outcome  // so far
}

// editTree makes an edited copy of a folder, and renames it once it is whole.
func (e *editor) editTree(r *root, jobs []job) (Outcome, error) {
	defer clear(e.edited) // the twins' paths are the stage's, and go with it
	defer clear(e.copied)
	t := tree{editor: e, root: r}
	err := os.MkdirAll(filepath.Dir(r.outputPlace), 0o777)
	if err == nil {
		err = files.Replace(r.outputPlace, func(stage string) error {
			t.stage = stage
			return t.fill(jobs)
		})
	}
	return t.outcome, err
}

// fill makes the stage, and clears the way for its rename.
func (t *tree) fill(jobs []job) error {
	// The files to edit come last, when the listings that name them are there.
	if err := t.copyAllBut(jobs); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := t.edit(j); err != nil {
			return err
		}
	}
	// A folder gets its attributes after all that it holds: its mode may forbid writing, and its ACL is handed down.
	for _, folder := range slices.Backward(t.folders) {
		if err := cmp.Or(t.finishFolder(folder), context.Cause(t.ctx)); err != nil {
			return err
		}
	}
	_ = os.Remove(t.root.outputPlace) // only if it is an empty folder
	return nil
}

func (t *tree) nameOf(path string) string { return nameIn(t.root.place, path) }
func (t *tree) staged(path string) string { return filepath.Join(t.stage, t.nameOf(path)) }

func (t *tree) copyAllBut(jobs []job) error {
	isJob := map[string]bool{}
	for _, j := range jobs {
		isJob[j.place] = true
	}
	return filepath.WalkDir(t.root.place, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || isJob[path] {
			return err
		}
		return t.copy(path)
	})
}

// edit stages a job's file: edited, or else as it is.
func (t *tree) edit(j job) error {
	o := t.editFile(t.root, j, t.staged(j.place))
	o.setOutput(filepath.Join(t.root.output, t.nameOf(j.place)))
	t.outcome.add(o)
	if o.hasEdit() {
		return context.Cause(t.ctx)
	}
	return t.copy(j.place)
}

// copy stages a file, a link, or a folder without what it holds.
func (t *tree) copy(path string) error {
	info, err := os.Lstat(path)
	switch err = cmp.Or(err, context.Cause(t.ctx)); {
	case err != nil:
		return err
	case info.IsDir():
		t.folders = append(t.folders, path)
		return os.MkdirAll(t.staged(path), 0o700)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := t.targetInCopy(path)
		if err == nil {
			err = os.Symlink(target, t.staged(path))
			copyOwnerOfLink(t.staged(path), info)
		}
		return err
	case !info.Mode().IsRegular():
		return fix.Advise("use --in-place, or name a folder without it").
			Errorf("%s cannot be copied, as it is no regular file", path)
	}
	losses, err := t.copyFile(path, t.staged(path), func(d *draft) error { return commit(d) })
	t.outcome.add(Outcome{Losses: losses})
	return err
}

// targetInCopy returns what the copy of a link has to hold. It leads to the copy of its target if that has one, and
// else to the same file as before.
func (t *tree) targetInCopy(link string) (string, error) {
	target, err := os.Readlink(link)
	isRelative := !filepath.IsAbs(target)
	staysInside := isRelative && filepath.IsLocal(filepath.Join(filepath.Dir(t.nameOf(link)), target))
	if err != nil || staysInside {
		return target, err
	}
	folder := filepath.Dir(t.root.copyOf(link))
	leadsTo := chainOf(link)[1:]
	ownFirst := append([]*root{t.root}, t.roots...)
	for _, next := range leadsTo {
		if holder, ok := list.Find(ownFirst, func(r *root) bool { return r.isDir && r.holds(next) }); ok {
			return filepath.Rel(folder, holder.copyOf(next))
		}
	}
	if isRelative && files.Exists(link) && entryOf(filepath.Join(folder, target)) != leadsTo[0] {
		return leadsTo[0], nil // from the copy's folder, the same words would lead elsewhere
	}
	return target, nil
}

// finishFolder gives the copy of a folder its attributes and its time.
func (t *tree) finishFolder(path string) error {
	old, err := openOriginal(path)
	if err != nil {
		return err
	}
	defer old.close()
	folder, err := os.Open(t.staged(path))
	if err != nil {
		return err
	}
	t.outcome.add(Outcome{Losses: notesOn(path, old.giveTo(folder, true))})
	return cmp.Or(folder.Close(), os.Chtimes(t.staged(path), time.Time{}, old.info.ModTime()))
}
