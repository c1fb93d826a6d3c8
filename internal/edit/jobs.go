package edit

import (
	"cmp"
	"path/filepath"
	"slices"

	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/store"
	"archc/internal/verdict"
	"archc/internal/verify"
)

// job is a file on disk to edit, under one of its names: a binary, or an archive of some.
type job struct {
	name   string // the path by which the scan came to it
	place  string // see placeOf
	judged []*verify.File
}

// jobsFor groups the files that the command concerns by their names on disk, and refuses those outside the roots.
func (e *editor) jobsFor(all []*verify.File) (jobs []job, refused []Change) {
	onDisk := func(f *verify.File) string { return f.Location.Path }
	for _, judged := range list.Groups(list.Filter(all, e.concerns), onDisk) {
		name := onDisk(judged[0])
		place := e.placeOf(name)
		if anyHolds(e.roots, place) {
			jobs = append(jobs, job{name: name, place: place, judged: judged})
			continue
		}
		for _, f := range judged {
			refused = append(refused, givenUp(f.Location, e.refuseOutside(place)))
		}
	}
	return jobs, refused
}

// concerns leaves out of a repair the files that need none. A repair is also for code that the policy would let the
// driver compile, and never for kernels that a file compiles as it runs.
func (e *editor) concerns(f *verify.File) bool {
	needsRepair := func(x verdict.Finding) bool { return !verdict.Standard{}.Passes(x) && x.Reason != verdict.RunTime }
	return !e.isRepair() || slices.ContainsFunc(f.Findings, needsRepair)
}

func (e *editor) refuseOutside(place string) error {
	if s := e.stores.OfFile(place); s != nil {
		return refuseStored(s)
	}
	return patch.Refuse(patch.Outside, "it lies outside what was named, where others may use it too").
		Advising("to edit it too, name its own path")
}

func refuseStored(s *store.Store) error {
	return patch.Refuse(patch.InStore, "it lies in %s, whose files have to stay as they are", s.Kind).
		Advising("edit what was installed or checked out from it, or write a copy with -o")
}

// ownJobs returns a job for each place in the root, under the best of its names: the root's own, or else one that is no
// link.
func (r *root) ownJobs(jobs []job) []job {
	rank := func(j job) int {
		switch {
		case filepath.Clean(j.name) == filepath.Clean(r.name):
			return 0
		case entryOf(j.name) == j.place:
			return 1
		}
		return 2
	}
	own := list.Filter(jobs, func(j job) bool { return r.holds(j.place) })
	slices.SortStableFunc(own, func(a, b job) int {
		if a.place != b.place {
			return cmp.Compare(a.place, b.place)
		}
		return rank(a) - rank(b)
	})
	return slices.CompactFunc(own, func(a, b job) bool { return a.place == b.place })
}
