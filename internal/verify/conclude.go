package verify

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/verdict"
)

// served reports whether any file is for a target's CPU. A cubin is for any, so it counts only beside programs for that
// CPU, or where there are none at all.
func (s *surveyor) served(t archdb.Target) bool {
	if t.Host != "" && len(s.cpus) > 0 && !s.cpus[t.Host] && !slices.ContainsFunc(s.report.Files, func(f *File) bool { return f.IsStandIn }) {
		return false
	}
	return slices.ContainsFunc(s.report.Files, func(f *File) bool {
		return slices.ContainsFunc(f.Findings, func(x verdict.Finding) bool { return x.Target.String() == t.String() && x.Verdict != verdict.NA })
	})
}

func (s *surveyor) conclude() {
	r := s.report
	slices.SortStableFunc(r.Files, byLocation)
	slices.SortStableFunc(r.Packages, func(a, b *Package) int { return cmp.Compare(a.Name, b.Name) })
	r.Unserved = list.Filter(r.Targets, func(t archdb.Target) bool { return !s.served(t) })
	r.OK = len(r.Unserved) == 0 || !s.Named && len(r.Unserved) < len(r.Targets)
	if s.Mend {
		s.mend()
	}
	for _, f := range r.Files {
		if s.Policy.PTX.Mode == policy.None && s.Planned {
			f.Warnings = list.Filter(f.Warnings, func(w verdict.Warning) bool { return w.Reason != verdict.NoFallback })
		}
		f.OK = list.Every(f.Findings, s.accepts) && (!s.Policy.Strict || len(f.Warnings) == 0)
		r.OK = r.OK && f.OK
	}
}

func (s *surveyor) accepts(f verdict.Finding) bool {
	isTakenOnTrust := func(g verdict.Gap) bool { return g.Verdict == verdict.Exempt && g.Reason != verdict.ByRule }
	switch {
	case s.Policy.Strict && slices.ContainsFunc(f.Gaps, isTakenOnTrust):
		return false
	case f.Verdict == verdict.JIT && (s.Policy.AllowJIT || f.Reason == verdict.RunTime):
		return true
	}
	return f.Verdict.Compare(verdict.Exempt) <= 0 || f.Planned && s.Planned
}
