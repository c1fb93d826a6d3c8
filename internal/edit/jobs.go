package edit

import (
	"cmp"
	"path/filepath"
	"slices"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/verdict"
	"archc/internal/verify"
)

// job is a file on disk to edit, under one of its names: a binary, or an archive of some.
type job struct {
	place  string
	judged []*verify.File
}

func (j job) name() string { return j.judged[0].Location.Path }

// jobsFor groups the files that the command concerns by their names on disk, and refuses those outside the roots.
func (e *editor) jobsFor(r verify.Report) []job {
	var jobs []job
	numbers := map[string]int{}
	for _, f := range list.Filter(r.Files, e.concerns) {
		if _, known := numbers[f.Location.Path]; !known {
			numbers[f.Location.Path], jobs = len(jobs), append(jobs, job{place: e.placeOf(f.Location.Path)})
		}
		j := &jobs[numbers[f.Location.Path]]
		j.judged = append(j.judged, f)
		if !slices.ContainsFunc(e.roots, func(r root) bool { return r.holds(j.place) }) {
			refusal := e.refuseOutside(j.place)
			e.Changes = append(e.Changes, Change{Location: f.Location, Refusals: []patch.Refusal{refusal}})
		}
	}
	return jobs
}

func (e *editor) refuseOutside(place string) patch.Refusal {
	if s := e.stores.OfFile(place); s != nil {
		return refuseStored(s)
	}
	remedy := fix.Advise("to edit it too, name its own path")
	return patch.Refuse(patch.Outside, remedy, "it lies outside what was named, where others may use it too")
}

// concerns leaves out of a repair the files that are served as they are.
func (e *editor) concerns(f *verify.File) bool {
	fallsShort := func(x verdict.Finding) bool {
		return x.Verdict.Compare(verdict.Exempt) > 0 && x.Reason != verdict.RunTime
	}
	return e.Command == patch.Slimming || slices.ContainsFunc(f.Findings, fallsShort)
}

// shareOf returns a job for each place in a root, under the best of its names: the root's own, or else one that is no
// link.
func (r root) shareOf(jobs []job) []job {
	rank := func(j job) int {
		switch {
		case filepath.Clean(j.name()) == filepath.Clean(r.name):
			return 0
		case entryOf(j.name()) == j.place:
			return 1
		}
		return 2
	}
	own := list.Filter(jobs, func(j job) bool { return r.holds(j.place) })
	slices.SortStableFunc(own, func(a, b job) int {
		if a.place != b.place {
			return cmp.Compare(a.place, b.place)
		}
		return cmp.Compare(rank(a), rank(b))
	})
	return slices.CompactFunc(own, func(a, b job) bool { return a.place == b.place })
}
