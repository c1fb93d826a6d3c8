package edit

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/verify"
)

// editRoots edits the files that a scan found. It fails only if no more can be done.
func (e *editor) editRoots(judged []*verify.File) (Outcome, error) {
	jobs, refused := e.jobsFor(judged)
	all := Outcome{Changes: refused}
	// Roots that are links come last, as their outputs may lead to the others'.
	links := list.Filter(e.roots, (*root).isLink)
	others := slices.DeleteFunc(slices.Clone(e.roots), (*root).isLink)
	for _, r := range slices.Concat(others, links) {
		var err error
		if r.output == "" || e.DryRun {
			all.add(e.editInPlace(r, r.ownJobs(jobs)))
			jobs = slices.DeleteFunc(jobs, func(j job) bool { return r.holds(j.place) }) // roots may overlap
		} else {
			var o Outcome
			o, err = e.writeOutput(r, r.ownJobs(jobs))
			all.add(o)
			r.isWritten = len(o.Unwritten) == 0
		}
		if err := cmp.Or(err, context.Cause(e.ctx)); err != nil {
			return all, err
		}
	}
	return all, nil
}

// editInPlace is also the dry run.
func (e *editor) editInPlace(r *root, jobs []job) (o Outcome) {
	for _, j := range jobs {
		if e.ctx.Err() == nil {
			o.add(e.editFile(r, j, j.place))
		}
	}
	return o
}

// writeOutput makes a root's output: a folder, a link or a file.
func (e *editor) writeOutput(r *root, jobs []job) (Outcome, error) {
	holder, isInOtherOutput := list.Find(e.roots, func(other *root) bool {
		return other.isWritten && !other.isLink() && other.holds(r.place)
	})
	switch {
	case r.isDir:
		return e.editTree(r, jobs)
	case r.isLink() && isInOtherOutput:
		return Outcome{}, linkOutput(entryOf(r.output), holder.copyOf(r.place))
	}
	return e.editToFile(r, jobs)
}

// editToFile copies a file that needs no edit, and gives no output for one that is refused.
func (e *editor) editToFile(r *root, jobs []job) (o Outcome, err error) {
	if len(jobs) > 0 {
		o = e.editFile(r, jobs[0], r.outputPlace)
	}
	switch {
	case o.hasEdit():
	case slices.ContainsFunc(o.Changes, Change.isTurnedDown):
		o.Unwritten = []string{r.output}
		return o, nil
	default:
		o.Losses, err = e.copyFile(r.place, r.outputPlace, func(d *draft) error {
			return e.deliver(e.ctx, delivery{place: d.path, contents: d.file, draft: d})
		})
	}
	o.setOutput(r.output)
	return o, err
}

// linkOutput makes one output a link to another, as their inputs are.
func linkOutput(link, to string) error {
	if link == to { // the output was there before, and the other one led to it
		return nil
	}
	return files.Link(nameIn(filepath.Dir(link), to), link)
}
