package edit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/cmd/archc/internal/patch"
	"archc/compiler/record"
)

// written is a file that has been edited, as it was before.
type written struct {
	was     fs.FileInfo
	to      string
	changes []Change
}

// editFile edits a binary or a wheel, notes the changes, and reports whether it wrote the destination.
func (e *editor) editFile(j job, destination string) bool {
	if e.ctx.Err() != nil {
		return false
	}
	changes, err := e.tryFile(j, destination)
	if err != nil { // then nothing was written, whatever became of some members
		c := Change{Location: files.Location{Path: j.judged[0].Location.Path}, Err: err}
		if refusal, ok := patch.RefusalOf(err); ok {
			c.Refusals, c.Err = []patch.Refusal{refusal}, nil
		}
		changes = []Change{c}
	}
	e.Changes = append(e.Changes, changes...)
	return !e.DryRun && slices.ContainsFunc(changes, isEdited)
}

var otherArchive = patch.Refuse(patch.Format, fix.Fix{}, "it is a static library, or an archive other than a wheel")

func isEdited(c Change) bool { return c.IsEdited }

func (e *editor) tryFile(j job, destination string) ([]Change, error) {
	source, err := os.Open(j.real)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return nil, err
	}
	d := &draft{path: destination, like: info}
	defer d.discard()
	at := j.judged[0].Location
	if twin, ok := list.Find(e.written, func(w written) bool { return os.SameFile(w.was, info) }); ok {
		return twin.changesAt(at.Path), e.linkTo(twin.to, destination)
	}
	e.entries = nil
	var changes []Change
	switch bytes := io.NewSectionReader(source, 0, info.Size()); {
	case at.Members == nil:
		var c Change
		c, err = e.editBinary(j.judged[0], bytes, d.create)
		changes = []Change{c}
	case strings.HasSuffix(at.Path, ".whl"):
		changes, err = e.editWheel(j.judged, bytes, d)
	default:
		err = otherArchive
	}
	switch {
	case err != nil || e.DryRun:
		return changes, err
	case !slices.ContainsFunc(changes, isEdited):
		return changes, e.mendRecord(j.judged[0], destination, source)
	}
	if now, err := os.Stat(j.real); err != nil || !os.SameFile(now, info) || now.Size() != info.Size() || !now.ModTime().Equal(info.ModTime()) {
		return nil, cmp.Or(err, fix.Advise("try again when nothing else writes it").Errorf("%s changed while it was being edited", j.real))
	}
	if err := e.deliver(d); err != nil {
		return nil, err
	}
	e.written = append(e.written, written{info, destination, changes})
	return changes, nil
}

func (w written) changesAt(path string) []Change {
	changes := slices.Clone(w.changes)
	for i := range changes {
		changes[i].Location.Path = path
	}
	return changes
}

// deliver puts a draft in its place. All that can fail for want of space comes before that.
func (e *editor) deliver(d *draft) error {
	listing, err := e.recordFor(d.path, d.file)
	if err != nil {
		return err
	}
	defer listing.discard()
	if err := cmp.Or(d.finish(), listing.finish(), context.Cause(e.ctx)); err != nil {
		return err
	}
	if e.entries != nil { // the old hashes stay too, so it is true whatever comes next
		if err := record.Add(e.RecordFile, e.entries); err != nil {
			return fmt.Errorf("the record %s cannot be brought up to date: %w", e.RecordFile, err)
		}
	}
	if err := d.commit(); err != nil {
		return err
	}
	return listing.commit()
}

// linkTo gives a file that is edited already a second name, as its original had.
func (e *editor) linkTo(edited, destination string) error {
	d, err := linkedDraft(edited, destination)
	if err != nil {
		return err
	}
	defer d.discard()
	e.entries = nil
	return e.deliver(d)
}

func (e *editor) copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	d := &draft{path: to, like: info, isCopy: true}
	defer d.discard()
	out, err := d.create()
	if err == nil {
		_, err = io.Copy(out, source)
	}
	if err = cmp.Or(err, d.finish()); err == nil {
		err = d.commit()
	}
	if err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime()) // which Python holds against its compiled files
}
