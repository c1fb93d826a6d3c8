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
	stage   string
	folders []string // of the original, parents first
}

// editTree makes an edited copy of a folder, and renames it once it is whole.
func (e *editor) editTree(r *root, jobs []job) (err error) {
	t := tree{editor: e, root: r, stage: hiddenBeside(r.written)}
	if err := os.MkdirAll(filepath.Dir(r.written), 0o777); err != nil {
		return err
	}
	if err := os.Mkdir(t.stage, 0o700); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(t.stage) }()
	defer func() { clear(e.edited); clear(e.copied) }() // their paths go with the stage
	// The files to edit come last, when the listings that name them are there.
	if err := t.copyAllBut(jobs); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := t.edit(j); err != nil {
			return err
		}
	}
	for _, folder := range slices.Backward(t.folders) { // a folder's mode may forbid writing, and its ACL is handed down
		err = cmp.Or(err, t.finishFolder(folder))
	}
	if err := cmp.Or(err, context.Cause(e.ctx)); err != nil {
		return err
	}
	_ = os.Remove(r.written) // only if it is an empty folder
	err = os.Rename(t.stage, r.written)
	r.isWritten = err == nil
	return err
}

func (t *tree) nameOf(path string) string {
	name, _ := inside(t.root.place, path)
	return name
}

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

func (t *tree) edit(j job) error {
	changes := t.editFile(t.root, j, t.staged(j.place))
	t.Changes = append(t.Changes, withOutput(changes, filepath.Join(t.root.output, t.nameOf(j.place)))...)
	if slices.ContainsFunc(changes, isEdited) {
		return context.Cause(t.ctx)
	}
	return t.copy(j.place)
}

func (t *tree) copy(path string) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil || t.ctx.Err() != nil:
		return cmp.Or(err, context.Cause(t.ctx))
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
		remedy := fix.Advise("use --in-place, or name a folder without it")
		return remedy.Errorf("%s cannot be copied, as it is no regular file", path)
	}
	return t.copyFile(path, t.staged(path), func(d *draft) error { return commit(d) })
}

// targetInCopy returns what the copy of a link has to hold. It leads to the copy of its target if that has one, and
// else to the same file as before.
func (t *tree) targetInCopy(link string) (string, error) {
	target, err := os.Readlink(link)
	isRelative := !filepath.IsAbs(target)
	if err != nil || isRelative && filepath.IsLocal(filepath.Join(filepath.Dir(t.nameOf(link)), target)) {
		return target, err
	}
	folder, chain := filepath.Dir(t.root.copyOf(link)), chainOf(link)
	copied := slices.Concat([]root{*t.root}, t.roots)
	for _, next := range chain[1:] {
		if holder, ok := list.Find(copied, func(r root) bool { return r.isDir && r.holds(next) }); ok {
			return filepath.Rel(folder, holder.copyOf(next))
		}
	}
	if isRelative && files.Exists(link) && entryOf(filepath.Join(folder, target)) != chain[1] {
		return chain[1], nil
	}
	return target, nil
}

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
	t.noteLosses(path, old.giveTo(folder, true))
	return cmp.Or(folder.Close(), os.Chtimes(t.staged(path), time.Time{}, old.info.ModTime()))
}
