package survey

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/compiler/verify"
)

// checkExpected adds a failure for each expected kernel that a target lacks.
func (s *surveyor) checkExpected() {
	where := files.Location{Path: strings.Join(text.Map(s.Arguments, func(a Argument) string { return a.Name }), ", ")}
	for _, name := range s.Policy.Expect {
		missing := File{Location: where, IsStandIn: true}
		for _, t := range s.Policy.Targets {
			missing.Findings = append(missing.Findings, s.lookFor(name, t))
		}
		if slices.ContainsFunc(missing.Findings, func(f verify.Finding) bool { return f.Verdict == verify.Fail }) {
			s.report.Files = append(s.report.Files, &missing)
		}
	}
}

func (s *surveyor) lookFor(name string, t archdb.Target) verify.Finding {
	hasIt := func(f *File) bool { return slices.Contains(f.Found, verify.Expected{Name: name, Target: t.String()}) }
	switch {
	case !s.served(t):
		return verify.Finding{Target: t, Verdict: verify.NA}
	case slices.ContainsFunc(s.report.Files, hasIt):
		return verify.Finding{Target: t, Verdict: verify.Native}
	}
	f := verify.Finding{Target: t, Verdict: verify.Fail, Reason: verify.NoKernel, Message: fmt.Sprintf("no kernel has %q in its name", name)}
	return f.WithRemedy(buildAgain("`archc inspect --kernels` lists those that are there; if it should be, build again"))
}

// served reports whether any file is for a target's CPU.
func (s *surveyor) served(t archdb.Target) bool {
	return slices.ContainsFunc(s.report.Files, func(f *File) bool {
		return slices.ContainsFunc(f.Findings, func(x verify.Finding) bool { return x.Target.String() == t.String() && x.Verdict != verify.NA })
	})
}

func (s *surveyor) conclude() {
	r := s.report
	slices.SortStableFunc(r.Files, func(a, b *File) int { return cmp.Compare(a.Location.String(), b.Location.String()) })
	r.Files = slices.CompactFunc(r.Files, func(a, b *File) bool {
		return reflect.DeepEqual(a.Location, b.Location) && reflect.DeepEqual(a.Result, b.Result)
	})
	r.Unserved = list.Filter(r.Targets, func(t archdb.Target) bool { return !s.served(t) })
	r.OK = len(r.Unserved) == 0 || !s.Named && len(r.Unserved) < len(r.Targets)
	for _, f := range r.Files {
		if s.Policy.PTX.Mode == policy.None && s.Planned {
			f.Warnings = list.Filter(f.Warnings, func(w verify.Warning) bool { return w.Reason != verify.NoFallback })
		}
		if s.Rebuild != nil {
			s.completeFixes(f)
		}
		f.OK = list.Every(f.Findings, s.accepts) && (!s.Policy.Strict || len(f.Warnings) == 0)
		r.OK = r.OK && f.OK
	}
}

// completeFixes gives each fix that builds the file again its command, now that the file's package is known.
func (s *surveyor) completeFixes(f *File) {
	command := sync.OnceValue(func() fix.Command { return s.Rebuild(f).AsRebuild() })
	for i, x := range f.Findings {
		if x.Remedy.Command.IsRebuild() {
			f.Findings[i] = x.WithRemedy(fix.Fix{Advice: x.Remedy.Advice, Command: command()})
		}
	}
	for i, w := range f.Warnings {
		if w.Remedy.Command.IsRebuild() {
			f.Warnings[i] = w.WithRemedy(fix.Fix{Advice: w.Remedy.Advice, Command: command()})
		}
	}
}

func (s *surveyor) accepts(f verify.Finding) bool {
	return slices.Contains([]verify.Verdict{verify.Native, verify.Exempt, verify.NA}, f.Verdict) ||
		f.Verdict == verify.JIT && s.Policy.AllowJIT || f.Planned && s.Planned
}
