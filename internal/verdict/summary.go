package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
)

// sumUp makes the findings and warnings from the columns.
func (r *Result) sumUp() {
	r.Findings, r.Warnings = nil, slices.Clone(r.warnings)
	for _, c := range r.columns {
		r.Findings = append(r.Findings, r.finding(c))
	}
	r.Warnings = append(r.Warnings, r.warningsOfParts()...)
}

func (r *Result) finding(c column) Finding {
	if c.whole != nil {
		return *c.whole
	}
	f := Finding{Target: c.target, Verdict: Native}
	var notable []part
	for _, p := range c.parts {
		f.Need = f.Need.And(p.need)
		if p = p.withHollow(c.target); p.verdict != Native {
			notable = append(notable, p)
		}
	}
	if f.Need.CUDA != 0 {
		f.Need = f.Need.And(archdb.NeedOfGPU(c.target.Arch.Capability))
	}
	if notable == nil {
		return f
	}
	slices.SortStableFunc(notable, func(a, b part) int { return cmp.Compare(a.urgency(), b.urgency()) })
	first, containers := notable[0], c.unseen+len(list.Filter(c.parts, func(p part) bool { return p.reason != RunTime }))
	f.Gaps = gapsOf(notable, containers)
	f.Verdict, f.Reason, f.Message = first.verdict, first.reason, f.Gaps[0].Message
	if f.Verdict == Fail && (c.unseen > 0 || slices.ContainsFunc(c.parts, func(p part) bool { return p.verdict != Fail && p.verdict != Exempt })) {
		f.Verdict = Partial
	}
	f.Planned = list.Every(notable, func(p part) bool { return p.planned || p.verdict == Exempt })
	for i, g := range f.Gaps {
		f.Gaps[i].Kernels = nil
		if f.Verdict != Fail && (g.Verdict == first.verdict || g.Verdict.Compare(Partial) >= 0) && g.Verdict != Unknown {
			f.Gaps[i].Kernels = r.namer.demangle(g.Kernels)
		}
		if g.Verdict == first.verdict || f.Verdict == Partial && (g.Verdict == Fail || g.Verdict == Partial) {
			f.Kernels, f.Sources = append(f.Kernels, f.Gaps[i].Kernels...), append(f.Sources, g.Sources...)
		}
	}
	f.Kernels, f.Sources = list.Distinct(f.Kernels), list.Distinct(f.Sources)
	return f.WithRemedy(r.advisor.remedy(first, c))
}

// withHollow makes a part that loads partial for its hollow kernels, unless that architecture was asked for.
func (p part) withHollow(t archdb.Target) part {
	if p.hollow != nil && !p.isAsked && p.runs() {
		p.verdict, p.reason, p.kernels, p.planned = Partial, Hollow, p.hollow, false
		p.message = fmt.Sprintf("an __CUDA_ARCH__ guard leaves kernels with no body on %s, so they would load and not do their work", t.Arch.Plain())
	}
	return p
}

// urgency puts first what surely fails, and then what the program may never call.
func (p part) urgency() int {
	switch {
	case p.reason == NearMiss:
		return 0
	case p.verdict == Fail && p.reason != Specialised:
		return 1
	case p.verdict == Fail, p.verdict == Partial && p.reason != TooNew:
		return 2
	case p.verdict == Partial:
		return 3
	case p.verdict == Unknown:
		return 4
	case p.verdict == JIT && p.reason != RunTime:
		return 5
	case p.verdict == JIT:
		return 6
	case p.reason != ByRule:
		return 7
	}
	return 8
}

// gapsOf groups the parts that have one reason. It leaves their kernels mangled.
func gapsOf(parts []part, containers int) []Gap {
	var gaps []Gap
	var needs []archdb.Capability // of those that are too new
	for _, p := range parts {
		i := slices.IndexFunc(gaps, func(g Gap) bool {
			return g.Verdict == p.verdict && g.Reason == p.reason
		})
		if i < 0 {
			i, gaps = len(gaps), append(gaps, Gap{Verdict: p.verdict, Reason: p.reason, Cause: p.message})
		}
		g := &gaps[i]
		g.Containers++
		if p.reason == TooNew {
			needs = append(needs, oldest(p.holds))
		}
		if p.verdict != JIT && g.Containers <= maxNamed {
			g.Kernels = append(g.Kernels, p.kernels...)
		}
		if p.source != "" {
			g.Sources = append(g.Sources, p.source)
		}
	}
	for i := range gaps {
		g := &gaps[i]
		if g.Reason == TooNew && slices.Min(needs) < slices.Max(needs) {
			g.Cause = fmt.Sprintf("it needs %s or newer, and in part %s", slices.Min(needs).Plain(), slices.Max(needs).Plain())
		}
		g.Sources, g.Message = list.Distinct(g.Sources), g.Cause
		if g.Containers < containers && g.Reason != RunTime {
			g.Message = fmt.Sprintf("%d of its %d containers: %s", g.Containers, containers, g.Cause)
		}
	}
	return gaps
}

// namer demangles kernels for findings, each once.
type namer struct {
	isFew     bool
	demangled map[string]string
}

func (n namer) demangle(kernels []string) []string {
	if n.isFew {
		kernels = oneOfEach(kernels)
	}
	return list.Distinct(list.Map(kernels, func(kernel string) string {
		if n.demangled[kernel] == "" {
			n.demangled[kernel] = fatbin.Demangle(kernel)
		}
		return n.demangled[kernel]
	}))
}
