package edit

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"archc/internal/list"
)

// editRoots fails only if no more can be done. Roots that are links come last, as their outputs may lead to the
// others'.
func (e *editor) editRoots(jobs []job) error {
	for _, areLinks := range []bool{false, true} {
		for i := range e.roots {
			r := &e.roots[i]
			if r.isLink() != areLinks {
				continue
			}
			if err := e.editRoot(r, r.shareOf(jobs)); err != nil {
				return err
			}
			if r.output == "" || e.DryRun {
				jobs = list.Filter(jobs, func(j job) bool { return !r.holds(j.place) })
			} else if !r.isWritten {
				e.Unwritten = append(e.Unwritten, r.output)
			}
		}
	}
	return nil
}

func (e *editor) editRoot(r *root, jobs []job) (err error) {
	holder, isWrittenElsewhere := list.Find(e.roots, func(other root) bool {
		return other.isWritten && !other.isLink() && other.holds(r.place)
	})
	switch {
	case r.output == "" || e.DryRun:
		for _, j := range jobs {
			if e.ctx.Err() == nil {
				e.Changes = append(e.Changes, e.editFile(r, j, j.place)...)
			}
		}
	case r.isDir:
		err = e.editTree(r, jobs)
	case r.isLink() && isWrittenElsewhere:
		err = linkOutput(entryOf(r.output), holder.copyOf(r.place))
		r.isWritten = err == nil
	default:
		err = e.editToFile(r, jobs)
	}
	return cmp.Or(err, context.Cause(e.ctx))
}

// editToFile copies a file that needs no edit, and gives no output for one that is refused.
func (e *editor) editToFile(r *root, jobs []job) error {
	var changes []Change
	if len(jobs) > 0 {
		changes = e.editFile(r, jobs[0], r.written)
	}
	r.isWritten = slices.ContainsFunc(changes, isEdited)
	isTurnedDown := slices.ContainsFunc(changes, func(c Change) bool { return c.Refusals != nil || c.Err != nil })
	if !r.isWritten && !isTurnedDown {
		err := e.copyFile(r.place, r.written, func(d *draft) error {
			return e.deliver(e.ctx, delivery{place: d.path, contents: d.file, draft: d})
		})
		if err != nil {
			return err
		}
		r.isWritten = true
	}
	if r.isWritten {
		changes = withOutput(changes, r.output)
	}
	e.Changes = append(e.Changes, changes...)
	return nil
}

func withOutput(changes []Change, output string) []Change {
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].Output = output
	}
	return changes
}

// linkOutput makes one output a link to another, as their inputs are.
func linkOutput(link, to string) error {
	if link == to { // the output was there before, and the other one led to it
		return nil
	}
	target, err := filepath.Rel(filepath.Dir(link), to)
	if err != nil {
		return err
	}
	hidden := hiddenBeside(link)
	if err := os.Symlink(target, hidden); err != nil {
		return err
	}
	defer func() { _ = os.Remove(hidden) }()
	return os.Rename(hidden, link)
}
