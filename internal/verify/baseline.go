package verify

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/verdict"
)

// Change is how one target fares, beside how it did in a baseline.
type Change struct {
	Target      archdb.Target
	Before, Now verdict.Verdict
	IsWorse     bool
	Kernels     []string         // those that fare worse
	Faults      []verdict.Reason // new ones that are not about kernels
}

// Against judges what a request names, and compares it with an earlier build. With no targets it takes the architectures
// that the earlier one runs on. The report is OK unless a target fares worse.
func Against(baseline string, req Request) (*Report, []Change, error) {
	if err := checkPaths(baseline); err != nil {
		return nil, nil, err
	}
	req.NameAll = true
	settings := *req.Policy
	req.Policy = &settings
	if len(settings.Targets) == 0 {
		settings.Targets = architecturesOf(baselineOf(baseline, req, settings.WithDriver(everyArchitecture())))
	}
	before := baselineOf(baseline, req, settings.Targets)
	if unread, ok := list.Find(before.Files, isUnread); ok || len(settings.Targets) == 0 {
		advice := fix.Advise("give --baseline the earlier wheel, library or folder itself")
		if ok {
			return nil, nil, advice.Errorf("the baseline %s cannot be compared with: %s", text.Printable(unread.Location.String()), unread.Findings[0].Message)
		}
		return nil, nil, advice.Errorf("the baseline %s runs on no GPU", text.Printable(baseline))
	}
	now := Run(req)
	if unserved := list.Filter(now.Unserved, before.IsUnserved); unserved != nil && (req.Named || len(unserved) == len(now.Targets)) {
		return nil, nil, fix.Advise("name an architecture, to judge the device code alone").Errorf("neither has a file for the CPU of %s", text.List(unserved))
	}
	changes := make([]Change, len(now.Targets))
	for i := range changes {
		changes[i] = compare(before, now, i)
	}
	now.OK = !slices.ContainsFunc(changes, func(c Change) bool { return c.IsWorse })
	return now, changes, nil
}

// isUnread marks a baseline that says nothing, beside which nothing could ever be worse.
func isUnread(f *File) bool {
	return len(f.Findings) > 0 && (f.Findings[0].Reason == verdict.Unreadable || f.IsStandIn && f.Package == nil)
}

func baselineOf(path string, req Request, targets []archdb.Target) *Report {
	settings := *req.Policy
	settings.Targets, settings.Expect = targets, nil
	return Run(Request{Arguments: Paths(path), Policy: &settings, Deep: req.Deep, AsBuilt: req.AsBuilt, NameAll: true, Torch: req.Torch, Progress: req.Progress})
}

func everyArchitecture() []archdb.Target {
	var all []archdb.Target
	for _, a := range archdb.Architectures() {
		all = append(all, a.CC.Plain().Target())
	}
	return all
}

// architecturesOf lists the targets on which anything in a report runs. A Jetson's counts only by its own SASS, as PTX
// does not say that the host code was for one.
func architecturesOf(r *Report) []archdb.Target {
	var targets []archdb.Target
	for i, t := range r.Targets {
		v := verdictOfAll(r.Files, i)
		if v.Compare(verdict.Exempt) <= 0 || (v == verdict.JIT || v == verdict.Partial) && !t.Arch.Info().Tegra {
			targets = append(targets, t)
		}
	}
	return targets
}

// standing ranks verdicts by how much works, from everything to nothing.
func standing(v verdict.Verdict, allowJIT bool) int {
	switch {
	case v == verdict.Native, v == verdict.Exempt, v == verdict.JIT && allowJIT:
		return 0
	case v == verdict.JIT:
		return 1
	case v == verdict.Partial, v == verdict.Unknown:
		return 2
	}
	return 3
}

func (r *Report) verdict(i int) verdict.Verdict {
	if r.IsUnserved(r.Targets[i]) {
		return verdict.NA
	}
	return verdictOfAll(r.Files, i)
}

func compare(before, now *Report, i int) Change {
	c := Change{Target: now.Targets[i], Before: before.verdict(i), Now: now.verdict(i)}
	rank := func(v verdict.Verdict) int { return standing(v, now.AllowJIT) }
	known := faultsIn(before, i)
	for reason, v := range faultsIn(now, i) {
		ranAtAll := c.Before != verdict.Fail && c.Before != verdict.NA
		if reason == verdict.Unreadable || ranAtAll && rank(v) > rank(cmp.Or(known[reason], verdict.Native)) {
			c.Faults = append(c.Faults, reason)
		}
	}
	slices.Sort(c.Faults)
	if c.Before == verdict.Fail || c.Before == verdict.NA {
		c.IsWorse = c.Faults != nil
		return c
	}
	old := kernelsIn(before, now, i)
	worstOfKin := map[kernel]int{} // a new release gives templates other arguments
	for k, v := range old {
		worstOfKin[k.brief()] = max(worstOfKin[k.brief()], rank(v))
	}
	for k, v := range kernelsIn(now, before, i) {
		was, existed := old[k]
		switch {
		case v == verdict.Exempt && existed && was.Compare(verdict.JIT) <= 0 && was != verdict.Exempt, // it is now hollow, or for other GPUs
			existed && rank(v) > rank(was),
			!existed && rank(v) > worstOfKin[k.brief()] && (v == verdict.Fail || rank(v) > rank(c.Before)):
			c.Kernels = append(c.Kernels, k.name)
		}
	}
	c.Kernels = list.Distinct(c.Kernels)
	c.IsWorse = c.Kernels != nil || c.Faults != nil || rank(c.Now) > rank(c.Before)
	return c
}

// faultsIn lists what is wrong on the i-th target with no kernel to show for it, such as damage or a clash with PyTorch.
func faultsIn(r *Report, i int) map[verdict.Reason]verdict.Verdict {
	faults := map[verdict.Reason]verdict.Verdict{}
	for _, f := range r.Files {
		x := f.Findings[i]
		if x.Verdict.Compare(verdict.JIT) >= 0 && (x.Gaps == nil || x.Reason == verdict.RunTime || f.library.Chooses) && x.Verdict.Compare(faults[x.Reason]) > 0 {
			faults[x.Reason] = x.Verdict
		}
	}
	return faults
}

// kernel is one in a package. That is empty for a loose file, or for a package that only one side has.
type kernel struct{ pkg, name string }

func (k kernel) brief() kernel { return kernel{k.pkg, verdict.Brief(k.name)} }

func kernelsIn(r, other *Report, i int) map[kernel]verdict.Verdict {
	all := map[kernel]verdict.Verdict{}
	for _, f := range r.Files {
		pkg := ""
		if f.Owner != nil && slices.ContainsFunc(other.Packages, func(p *Package) bool { return p.Name == f.Owner.Name }) {
			pkg = f.Owner.Name
		}
		for name, v := range f.Kernels(i) {
			if known, ok := all[kernel{pkg, name}]; !ok || v.Compare(known) > 0 {
				all[kernel{pkg, name}] = v
			}
		}
	}
	return all
}
