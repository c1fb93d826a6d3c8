package verdict

import (
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
)

// Result is the verdicts on one file.
type Result struct {
	Findings []Finding // one for each target; none if the reading has no verdicts
	Warnings []Warning
}

// Result sums up the containers' outcomes.
func (r Reading) Result() Result {
	if !r.HasVerdicts {
		return Result{}
	}
	names := namer{r.options.NameFew, map[string]string{}}
	findings := list.Map(r.columns, func(c column) Finding { return r.finding(c, names) })
	warnings := slices.Concat(r.warnings, r.hollowWarnings(), shippedWarning(findings))
	return Result{list.Map(findings, r.withSlimming), warnings}
}

func (r Reading) finding(c column, names namer) Finding {
	if c.whole != nil {
		return *c.whole
	}
	if f := r.notLoading(c); f != nil {
		return *f
	}
	f := Finding{Target: c.target, Verdict: Native, Need: c.need()}
	notable := c.notable()
	if len(notable) == 0 {
		return f
	}
	worst := notable[0]
	f.Verdict, f.Reason = worst.verdict, worst.reason
	anyOtherLoads := slices.ContainsFunc(c.parts, func(p part) bool { return p.verdict != Fail && p.verdict != Exempt })
	failsWhole := c.unseen == 0 && !anyOtherLoads
	if f.Verdict == Fail && !failsWhole {
		f.Verdict = Partial
	}
	f.RunsNothing = f.Verdict == Exempt && failsWhole
	f.Planned = list.Every(notable, func(p part) bool { return p.planned || p.verdict == Exempt })
	f.Fix = r.fix(worst, c)
	return f.withGaps(c, notable, names)
}

// withGaps sums up a column's notable parts by kind, and names the kernels and sources behind the verdict.
func (f Finding) withGaps(c column, notable []part, names namer) Finding {
	worst := notable[0]
	containers := c.unseen + list.Count(c.parts, func(p part) bool { return p.reason != RunTime })
	kind := func(p part) [2]any { return [2]any{p.verdict, p.reason} }
	for _, alike := range list.Groups(notable, kind) {
		g := gapOf(alike, containers)
		isBehindVerdict := g.Verdict == worst.verdict || g.Verdict.Compare(Partial) >= 0
		if isBehindVerdict && f.Verdict != Fail && g.Verdict != Unknown { // else no kernel stands out from the rest
			g.Kernels = names.demangle(kernelsOf(alike))
		}
		if isBehindVerdict {
			f.Kernels = list.Distinct(append(f.Kernels, g.Kernels...))
			f.Sources = list.Distinct(append(f.Sources, g.Sources...))
		}
		f.Gaps = append(f.Gaps, g)
	}
	f.Message = f.Gaps[0].Message().One
	return f
}

// need returns the oldest driver that loads all that runs.
func (c column) need() archdb.Need {
	var need archdb.Need
	for _, p := range c.parts {
		need = need.And(p.need)
	}
	if need.CUDA != 0 || len(c.parts) == 0 || !c.host.runs() { // no driver helps a file of which no kernel would run
		need = need.And(c.host.need)
	}
	if need.CUDA == 0 {
		return need
	}
	return need.And(archdb.NeedOfGPU(c.target.Arch.Capability))
}

// notable returns the parts that are not native, the most urgent first.
func (c column) notable() []part {
	var notable []part
	for _, p := range c.parts {
		if p = p.withHollow(c.target); p.verdict != Native {
			notable = append(notable, p)
		}
	}
	slices.SortStableFunc(notable, func(a, b part) int { return a.urgency() - b.urgency() })
	return notable
}

// withHollow makes a part that loads partial for its hollow kernels, unless that architecture was asked for; and exempt
// for those that a rule accepts.
func (p part) withHollow(t archdb.Target) part {
	switch {
	case len(p.hollow) > 0 && !p.isAsked && p.runs():
		const format = "an __CUDA_ARCH__ guard leaves kernels with no body on %s, " +
			"so they would load and not do their work"
		p.outcome = p.turn(Partial, Hollow, sayingOf(t.Arch.Plain(), format))
		p.kernels = p.hollow
		p.planned = false
	case len(p.accepted) > 0 && p.verdict == Native:
		p.outcome = p.turn(Exempt, ByRule, sayingOf(t.Arch.Plain(), "a rule accepts kernels without a body on %s"))
		p.kernels = p.accepted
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

// gapOf joins parts that have one verdict and reason, out of a file's containers. It names no kernels.
func gapOf(alike []part, containers int) Gap {
	first := alike[0]
	g := Gap{Verdict: first.verdict, Reason: first.reason, Wording: first.wording, Containers: len(alike)}
	if len(alike) < containers && g.Reason != RunTime {
		g.OutOf = containers
	}
	sources := list.Map(alike, func(p part) string { return p.source })
	g.Sources = list.Distinct(list.Filter(sources, func(source string) bool { return source != "" }))
	if g.Reason == TooNew {
		needs := list.Map(alike, func(p part) archdb.Capability { return oldest(p.holds) })
		if least, most := slices.Min(needs), slices.Max(needs); least < most {
			g.Wording = saying("it needs %s or newer, and in part %s", least.Plain(), most.Plain())
		}
	}
	return g
}

// kernelsOf lists the kernels of the first parts that do not run at all.
func kernelsOf(parts []part) (kernels []string) {
	for _, p := range parts[:min(len(parts), maxNamed)] {
		if p.verdict != JIT {
			kernels = append(kernels, p.kernels...)
		}
	}
	return kernels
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
