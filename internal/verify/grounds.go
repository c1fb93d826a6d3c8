package verify

import (
	"slices"

	"archc/internal/list"
	"archc/internal/verdict"
)

// ground is one reason why some of an entry's files fall short on some targets. Its words are those for the first file.
type ground struct {
	verdict.Gap
	message string
	targets []string
	files   []*File
}

// groundsOf joins the gaps of an entry's files across the targets on which they are alike, the gravest first. With all,
// each file's gaps stay apart.
func groundsOf(e entry, all bool) (grounds []ground) {
	for i := range e.files[0].Findings {
		for _, g := range groundsOn(e, i, all) {
			n := slices.IndexFunc(grounds, func(known ground) bool { return e.sayTheSame(known, g) })
			if n < 0 {
				grounds = append(grounds, g)
				continue
			}
			known := &grounds[n]
			known.targets = append(known.targets, g.targets...)
			known.Kernels = slices.Concat(known.Kernels, g.Kernels)
			if known.message != g.message {
				known.message = g.Message().Several
			}
		}
	}
	slices.SortStableFunc(grounds, func(a, b ground) int { return a.rank() - b.rank() })
	return grounds
}

// sayTheSame reports whether one line can serve two grounds. A package's lines need not name each architecture.
func (e entry) sayTheSame(a, b ground) bool {
	switch {
	case !slices.Equal(a.files, b.files):
		return false
	case e.pkg != nil:
		return a.Message().Several == b.Message().Several
	}
	return a.message == b.message
}

// groundsOn gathers the gaps of an entry's files on the i-th target.
func groundsOn(e entry, i int, all bool) (grounds []ground) {
	for _, f := range e.files {
		x := f.Findings[i]
		for _, gap := range gapsOf(x) {
			n := slices.IndexFunc(grounds, func(g ground) bool {
				return g.Verdict == gap.Verdict && g.Reason == gap.Reason
			})
			if n < 0 || all {
				g := ground{
					Gap: gap, message: gap.Message().One, targets: []string{x.Target.String()}, files: []*File{f},
				}
				grounds = append(grounds, g)
				continue
			}
			grounds[n].files = append(grounds[n].files, f)
			grounds[n].Kernels = slices.Concat(grounds[n].Kernels, gap.Kernels)
		}
	}
	return grounds
}

// gapsOf takes a verdict on a file as a whole for one gap.
func gapsOf(x verdict.Finding) []verdict.Gap {
	if len(x.Gaps) > 0 || x.Message == "" {
		return x.Gaps
	}
	wording := verdict.Wording{One: x.Message, Several: x.Message}
	return []verdict.Gap{{Verdict: x.Verdict, Reason: x.Reason, Wording: wording}}
}

// rank puts first what surely fails.
func (g ground) rank() int {
	switch {
	case g.Reason == verdict.NearMiss:
		return 0
	case g.Verdict == verdict.Fail && g.Reason != verdict.Specialised:
		return 1
	case g.Verdict == verdict.Fail, g.Verdict == verdict.Partial:
		return 2
	case g.Verdict == verdict.Unknown:
		return 3
	}
	return 4
}

// targetsWith lists those of some targets on which any of some grounds has a reason.
func targetsWith(grounds []ground, reason verdict.Reason, targets []string) []string {
	return list.Filter(targets, func(t string) bool {
		return slices.ContainsFunc(grounds, func(g ground) bool {
			return g.Reason == reason && slices.Contains(g.targets, t)
		})
	})
}
