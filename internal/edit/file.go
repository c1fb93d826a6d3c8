package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/record"
)

// twin is a file that has been written. Other hard links to its original become hard links to it.
type twin struct {
	original fs.FileInfo
	path     string
	changes  []Change // none for a plain copy
}

// twins are found by their originals.
type twins map[stamp][]twin

func (all twins) add(d *draft, changes []Change) {
	key := stampOf(d.source.info)
	all[key] = append(all[key], twin{original: d.source.info, path: d.path, changes: changes})
}

func (all twins) of(d *draft) (twin, bool) {
	return list.Find(all[stampOf(d.source.info)], func(t twin) bool { return os.SameFile(t.original, d.source.info) })
}

// changesAt returns the twin's changes for another name of its original.
func (t twin) changesAt(path string) []Change {
	changes := slices.Clone(t.changes)
	for i := range changes {
		changes[i].Location.Path = path
	}
	return changes
}

var errOtherArchive = patch.Refuse(patch.Format, "it is a static library, or an archive other than a wheel")

// editFile edits a binary or a wheel. If the outcome has an edit, and this is no dry run, it wrote the destination.
func (e *editor) editFile(r *root, j job, destination string) Outcome {
	const mostTries = 4
	for try := 1; ; try++ {
		o, err := e.tryFile(r, j, destination)
		switch {
		case err == nil:
			return o
		case errors.Is(err, errChanged) && try < mostTries: // as by another run, under another of its names
		default: // nothing was written, whatever became of some members
			return Outcome{Changes: []Change{givenUp(files.Location{Path: j.name}, err)}}
		}
	}
}

func (e *editor) tryFile(r *root, j job, destination string) (o Outcome, err error) {
	if s := e.stores.OfFile(j.place); s != nil && r.wouldAlter(s) {
		return o, refuseStored(s)
	}
	d, err := newDraft(j.place, destination)
	if err != nil {
		return o, err
	}
	defer d.discard()
	d.isCopy = r.output != ""
	if t, ok := e.edited.of(d); ok {
		if err := d.share(t.path); err != nil {
			return o, err
		}
		o.Changes = t.changesAt(j.name)
		return o, e.deliverEdit(d, nil)
	}
	o, err = e.editInto(d, j)
	switch {
	case err != nil, e.DryRun:
	case o.hasEdit():
		if err = d.finish(); err == nil {
			err = e.deliverEdit(d, o.Changes)
		}
		if err == nil {
			e.edited.add(d, o.Changes)
			o.Losses = notesOn(j.name, d.lost)
		}
	case j.judged[0].IsEdited && !d.isCopy:
		// An earlier run may have been killed between the file's rename and those of its listings.
		err = e.deliver(e.ctx, delivery{place: destination, contents: d.source.file, prepare: d.source.checkUnchanged})
	}
	return o, err
}

// editInto creates the draft only if there is something to write.
func (e *editor) editInto(d *draft, j job) (Outcome, error) {
	switch {
	case len(j.judged[0].Location.Members) == 0:
		c, err := e.editBinary(j.judged[0], d.source.bytes(), d.create)
		return Outcome{Changes: []Change{c}}, err
	case strings.HasSuffix(j.name, ".whl"):
		return e.editWheel(d, j)
	}
	return Outcome{}, errOtherArchive
}

// deliverEdit also adds the changes' entries to the build's record. The record keeps its old hashes, so it is true
// whatever comes next.
func (e *editor) deliverEdit(d *draft, changes []Change) error {
	var entries []record.Entry
	for _, c := range changes {
		entries = append(entries, c.entries...)
	}
	edit := d.asEdit()
	if len(entries) > 0 {
		edit.shared = []string{resolved(e.RecordFile)}
		edit.prepare = func() error {
			if err := record.Add(e.RecordFile, entries); err != nil {
				return fmt.Errorf("the record %s cannot be brought up to date: %w", e.RecordFile, err)
			}
			return d.source.checkUnchanged()
		}
	}
	return e.deliver(e.ctx, edit)
}

// copyFile copies a file as it is, with its time, which Python holds against its compiled files. place takes the last
// step, and puts the finished draft in its place.
func (e *editor) copyFile(from, to string, place func(*draft) error) (losses []PathNote, err error) {
	d, err := newDraft(from, to)
	if err != nil {
		return nil, err
	}
	defer d.discard()
	d.isCopy, d.keepsTime = true, true
	if t, ok := e.copied.of(d); ok {
		err = d.share(t.path)
	} else {
		err = d.finishWith(d.source.file)
	}
	if err := cmp.Or(err, context.Cause(e.ctx)); err != nil {
		return nil, err
	}
	e.copied.add(d, nil)
	return notesOn(from, d.lost), place(d)
}

func notesOn(path string, whats []string) []PathNote {
	return list.Map(whats, func(what string) PathNote { return PathNote{path, what} })
}
