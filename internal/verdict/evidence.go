package verdict

import (
	"cmp"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
)

// Evidence tells which images a file's verdicts rest on, besides those that the targets load. A kernel is known to be
// missing or hollow only by another image that has it, and a container to be for newer GPUs only by its oldest image.
type Evidence struct {
	file        *fatbin.File
	targets     []archdb.Target
	library     archdb.Library
	mindsHollow bool // a hollow kernel lowers the verdict, and is not only a warning
}

// NewEvidence is for the verdicts of a file on some targets.
func NewEvidence(f *fatbin.File, targets []archdb.Target, library archdb.Library, isPublished bool) Evidence {
	if library.Chooses { // where it has SASS, nothing else of it counts
		targets = list.Filter(targets, func(t archdb.Target) bool { return !hasSASSFor(f, t) })
	}
	f.Runtime() // now, as Keep may be asked from several goroutines
	return Evidence{f, targets, library, !isPublished && !library.Shipped}
}

func hasSASSFor(f *fatbin.File, t archdb.Target) bool {
	return slices.ContainsFunc(f.Containers, func(c *fatbin.Container) bool {
		img := best(c, archdb.SASS, t)
		return img != nil && !img.IsMarker()
	})
}

// Keep returns the loaded images of a container, and as few others as leave each verdict with its grounds. It never
// returns none. Different containers may be asked at once.
func (e Evidence) Keep(c *fatbin.Container, loaded []*fatbin.Image) ([]*fatbin.Image, error) {
	targets, err := e.fallingShort(c)
	switch {
	case err != nil:
		return nil, err
	case len(targets) == 0 && len(loaded) > 0:
		return loaded, nil
	case len(targets) > 0 && e.library.Chooses: // such a library is judged by all that it has for older GPUs
		return c.Images, nil
	}
	spare := list.Filter(c.Images, func(img *fatbin.Image) bool { return !slices.Contains(loaded, img) })
	slices.SortStableFunc(spare, func(a, b *fatbin.Image) int { return cmp.Compare(b.Size, a.Size) })
	kept, wanted := c.Images, e.groundsOf(c, targets)
	for before := 0; before != len(kept); { // one image's going may free another
		before = len(kept)
		for _, candidate := range spare {
			fewer := list.Filter(kept, func(img *fatbin.Image) bool { return img != candidate })
			if len(fewer) > 0 && len(fewer) < len(kept) && slices.Equal(e.groundsOf(c.With(fewer), targets), wanted) {
				kept = fewer
			}
		}
	}
	return kept, nil
}

// fallingShort returns the targets whose verdict a container lowers. It opens as few images as it can.
func (e Evidence) fallingShort(c *fatbin.Container) (targets []archdb.Target, err error) {
	for _, t := range e.targets {
		img, verdict, reason := Load(e.file, c, t)
		switch {
		case reason == Unreadable:
			_, err = img.Contents()
			return nil, err
		case !c.HoldsCode():
		case verdict != Native && verdict != JIT,
			e.mindsHollow && len(c.HollowIn(img)) > 0,
			len(e.file.MissingFrom(c, img)) > 0:
			targets = append(targets, t)
		}
	}
	return targets, nil
}

// grounds is all that a verdict, a rule or a package's sorting reads off one container on one target.
type grounds struct {
	verdict         Verdict
	reason          Reason
	holdsCode       bool
	kernels, hollow string // the names, joined
	isNearMiss      bool
	isForOtherGPUs  bool
	needs           archdb.Capability // of a container that is too new
}

func (e Evidence) groundsOf(c *fatbin.Container, targets []archdb.Target) []grounds {
	j := newJudge(e.file, Options{Library: e.library, PassesHollow: !e.mindsHollow})
	var all []grounds
	for _, t := range targets {
		p := j.on(t).part(unit{Container: c})
		g := grounds{verdict: p.verdict, reason: p.reason, holdsCode: c.HoldsCode()}
		g.isNearMiss, g.isForOtherGPUs = p.isNearMiss(t), p.isForOtherGPUs(t)
		if len(p.kernels) == 0 && !p.runs() {
			p.kernels = j.kernelsOf(c)
		}
		g.kernels = strings.Join(p.kernels, " ")
		if e.mindsHollow {
			g.hollow = strings.Join(p.hollow, " ")
		}
		if p.isTooNew(t) {
			g.needs = oldest(p.holds)
		}
		all = append(all, g)
	}
	return all
}
