package verify

import (
	"archc/archdb"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/verdict"
)

// Standard is what a report has to meet.
type Standard struct {
	verdict.Standard
	NeedsEveryCPU bool // each target must have a file for its CPU; else one such target will do
	WantsNoPTX    bool // the lack of a PTX fallback is meant, and no warning
}

// StandardOf is what a policy asks of files. Targets that are named for one command must all be served, where a
// policy's may be spread over several CPUs.
func StandardOf(p *policy.Policy, targetsAreNamed bool) Standard {
	return Standard{
		Standard:      verdict.Standard{AllowJIT: p.AllowJIT, Strict: p.Strict},
		NeedsEveryCPU: targetsAreNamed, WantsNoPTX: p.PTX.Mode == policy.None,
	}
}

// Pass returns the report with each row, and the whole, marked as OK or not.
func Pass(r Report, standard Standard) Report {
	r = r.WithRows(func(f File) File {
		if standard.WantsNoPTX {
			f.Warnings = list.Filter(f.Warnings, func(w verdict.Warning) bool { return w.Reason != verdict.NoFallback })
		}
		failsByWarning := standard.Strict && len(f.Warnings) > 0
		f.OK = list.Every(f.Findings, standard.Passes) && !failsByWarning
		return f
	})
	r.Standard = standard
	r.OK = standard.isServed(r.Unserved, r.Targets) && list.Every(r.Rows(), func(f *File) bool { return f.OK })
	return r
}

// isServed reports whether enough of the targets have a file for their CPU.
func (s Standard) isServed(unserved, targets []archdb.Target) bool {
	if s.NeedsEveryCPU {
		return len(unserved) == 0
	}
	return len(unserved) < len(targets)
}
