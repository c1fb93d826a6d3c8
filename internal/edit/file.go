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
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/record"
	"archc/internal/store"
)

// result is a file that has been written. Other names of its original become names of it.
type result struct {
	from    fs.FileInfo
	path    string
	changes []Change // none for a plain copy
}

// results are found by their originals.
type results map[stamp][]result

func (all results) add(r result) { all[stampOf(r.from)] = append(all[stampOf(r.from)], r) }

func (all results) of(info fs.FileInfo) (result, bool) {
	return list.Find(all[stampOf(info)], func(r result) bool { return os.SameFile(r.from, info) })
}

func (r result) changesAt(path string) []Change {
	changes := slices.Clone(r.changes)
	for i := range changes {
		changes[i].Location.Path = path
	}
	return changes
}

var otherArchive = patch.Refuse(patch.Format, fix.Fix{}, "it is a static library, or an archive other than a wheel")

func refuseStored(s *store.Store) patch.Refusal {
	remedy := fix.Advise("edit what was installed or checked out from it, or write a copy with -o")
	return patch.Refuse(patch.InStore, remedy, "it lies in %s, whose files have to stay as they are", s.Kind)
}

func isEdited(c Change) bool { return c.IsEdited }

// editFile edits a binary or a wheel. If any of the changes is an edit, and this is no dry run, it wrote the
// destination.
func (e *editor) editFile(r *root, j job, destination string) []Change {
	changes, err := e.tryFile(r, j, destination)
	const mostRetries = 3
	for i := 0; i < mostRetries && errors.Is(err, errChanged); i++ { // as by another run, under another of its names
		changes, err = e.tryFile(r, j, destination)
	}
	if err == nil {
		return changes
	}
	// Nothing was written, whatever became of some members.
	c := Change{Location: files.Location{Path: j.name()}, Err: err}
	if refusal, ok := patch.RefusalOf(err); ok {
		c.Refusals, c.Err = []patch.Refusal{refusal}, nil
	}
	return []Change{c}
}

func (e *editor) tryFile(r *root, j job, destination string) ([]Change, error) {
	if s := e.stores.OfFile(j.place); s != nil && r.wouldAlter(s) {
		return nil, refuseStored(s)
	}
	source, err := openOriginal(j.place)
	if err != nil {
		return nil, err
	}
	defer source.close()
	d := &draft{path: destination, like: source.attributes, isCopy: r.output != ""}
	defer d.discard()
	e.entries, e.wheel = nil, nil
	if twin, ok := e.edited.of(source.info); ok {
		if err := d.share(twin.path); err != nil {
			return nil, err
		}
		return twin.changesAt(j.name()), e.deliverEdit(source, d)
	}
	changes, err := e.editInto(d, j, source)
	switch {
	case err != nil || e.DryRun:
		return changes, err
	case !slices.ContainsFunc(changes, isEdited) && j.judged[0].IsEdited && !d.isCopy:
		// An earlier run may have been killed between the file's rename and those of its listings.
		again := delivery{place: destination, contents: source.file, prepare: source.checkUnchanged}
		return changes, e.deliver(e.ctx, again)
	case !slices.ContainsFunc(changes, isEdited):
		return changes, nil
	}
	if err := d.finish(); err != nil {
		return nil, err
	}
	if err := e.deliverEdit(source, d); err != nil {
		return nil, err
	}
	e.edited.add(result{source.info, destination, changes})
	e.noteLosses(j.name(), d.lost)
	if e.wheel != nil {
		e.Wheels = append(e.Wheels, *e.wheel)
	}
	return changes, nil
}

// editInto creates the draft only if there is something to write.
func (e *editor) editInto(d *draft, j job, source original) ([]Change, error) {
	switch {
	case j.judged[0].Location.Members == nil:
		c, err := e.editBinary(j.judged[0], source.bytes(), d.create)
		return []Change{c}, err
	case strings.HasSuffix(j.name(), ".whl"):
		return e.editWheel(j.judged, source.bytes(), d)
	}
	return nil, otherArchive
}

// deliverEdit also brings the build's record up to date. The old hashes stay in that, so it is true whatever comes
// next.
func (e *editor) deliverEdit(source original, d *draft) error {
	edit := delivery{place: d.path, contents: d.file, draft: d, prepare: source.checkUnchanged}
	if len(e.entries) > 0 {
		edit.shared = []string{resolved(e.RecordFile)}
		edit.prepare = func() error {
			if err := record.Add(e.RecordFile, e.entries); err != nil {
				return fmt.Errorf("the record %s cannot be brought up to date: %w", e.RecordFile, err)
			}
			return source.checkUnchanged()
		}
	}
	return e.deliver(e.ctx, edit)
}

// copyFile copies a file as it is, with its time, which Python holds against its compiled files.
// It leaves the last step, which puts the draft in its place, to the caller.
func (e *editor) copyFile(from, to string, place func(*draft) error) error {
	source, err := openOriginal(from)
	if err != nil {
		return err
	}
	defer source.close()
	d := &draft{path: to, like: source.attributes, isCopy: true, keepsTime: true}
	defer d.discard()
	if twin, ok := e.copied.of(source.info); ok {
		err = d.share(twin.path)
	} else if err = d.fill(source.file); err == nil {
		err = d.finish()
	}
	if err := cmp.Or(err, context.Cause(e.ctx)); err != nil {
		return err
	}
	e.copied.add(result{from: source.info, path: to})
	e.noteLosses(from, d.lost)
	return place(d)
}

func (e *editor) noteLosses(original string, lost []string) {
	for _, what := range lost {
		e.Losses = append(e.Losses, Loss{original, what})
	}
}
