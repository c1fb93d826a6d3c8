package verdict

import "slices"

// Standard is how well code has to run.
type Standard struct {
	AllowJIT     bool // the driver may compile code as it loads it
	AllowPlanned bool // see Finding.Planned
	Strict       bool // a gap passes only if a rule accepts it
}

// Passes reports whether a finding is good enough. Every command that says yes or no asks this function.
func (s Standard) Passes(f Finding) bool {
	switch {
	case s.Strict && f.IsTakenOnTrust():
		return false
	case f.Verdict == Native, f.Verdict == Exempt, f.Verdict == NA:
		return true
	case f.Verdict == JIT && s.AllowJIT:
		return true
	case f.Verdict == JIT && f.Reason == RunTime: // no build could turn those kernels into SASS
		return true
	}
	return f.Planned && s.AllowPlanned
}

// IsTakenOnTrust reports whether some code is exempt only because its makers seem to have meant it so.
func (f Finding) IsTakenOnTrust() bool {
	return slices.ContainsFunc(f.Gaps, func(g Gap) bool { return g.Verdict == Exempt && g.Reason != ByRule })
}

// Together is the verdict on some files as one: the worst of theirs, but Partial where one fails and another runs.
func Together(all []Verdict) Verdict {
	worst := slices.MaxFunc(append(slices.Clip(all), NA), Verdict.Compare)
	runs := func(v Verdict) bool { return v == Native || v == JIT || v == Partial }
	if worst == Fail && slices.ContainsFunc(all, runs) {
		return Partial
	}
	return worst
}
