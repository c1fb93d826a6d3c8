package verify

import (
	"cmp"
	"maps"
	"slices"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/verdict"
)

// Change is how one target fares, beside how it did in a baseline.
type Change struct {
	Target  string           `json:"target"`
	Before  verdict.Verdict  `json:"before"`
	Now     verdict.Verdict  `json:"now"`
	IsWorse bool             `json:"worse"`
	Kernels []string         `json:"kernels,omitempty"` // those that fare worse
	Faults  []verdict.Reason `json:"reasons,omitempty"` // new ones that are not about kernels
}

// Against judges what a request names, and compares it with an earlier build. With no targets it takes the
// architectures that the earlier build runs on. The report is OK unless a target fares worse.
func Against(baseline string, req Request, standard Standard) (Report, []Change, error) {
	if err := checkPaths(baseline); err != nil {
		return Report{}, nil, err
	}
	req.NameAll = true
	req.Policy = new(*req.Policy)
	if len(req.Policy.Targets) == 0 {
		every := list.Map(archdb.Architectures(), func(a archdb.Architecture) archdb.Target {
			return a.CC.Plain().Target()
		})
		req.Policy.Targets = runsOn(judgeBaseline(baseline, req, req.Policy.WithDriver(every)))
	}
	before := judgeBaseline(baseline, req, req.Policy.Targets)
	if err := checkBaseline(baseline, before); err != nil {
		return Report{}, nil, err
	}
	now := Run(req, standard)
	unserved := list.Filter(now.Unserved, before.IsUnserved)
	if !standard.isServed(unserved, now.Targets) {
		return Report{}, nil, fix.Advise("name an architecture, to judge the device code alone").
			Errorf("neither has a file for the CPU of %s", text.List(unserved))
	}
	var changes []Change
	for i := range now.Targets {
		changes = append(changes, comparison{before, now, i}.change())
	}
	now.OK = !slices.ContainsFunc(changes, func(c Change) bool { return c.IsWorse })
	return now, changes, nil
}

func judgeBaseline(path string, req Request, targets []archdb.Target) Report {
	req.Arguments, req.Installed, req.pipe = Paths(path), nil, nil
	req.Policy = new(*req.Policy)
	req.Policy.Targets, req.Policy.Expect = targets, nil
	return Judge(Scan(req))
}

// checkBaseline refuses a baseline that says nothing, beside which nothing could ever be worse.
func checkBaseline(path string, r Report) error {
	advice := fix.Advise("give --baseline the earlier wheel, library or folder itself")
	if len(r.Targets) == 0 {
		return advice.Errorf("the baseline %s runs on no GPU", text.Printable(path))
	}
	for _, f := range r.Rows() {
		isEmpty := f.Distribution == nil && slices.Contains(r.Missing, f)
		if first := f.Findings[0]; isEmpty || first.Reason == verdict.Unreadable {
			name := text.Printable(f.Location.String())
			return advice.Errorf("the baseline %s cannot be compared with: %s", name, first.Message)
		}
	}
	return nil
}

// runsOn lists the targets on which anything in a report runs. A Jetson's counts only by its own SASS, as PTX does not
// say that the host code was for one.
func runsOn(r Report) (targets []archdb.Target) {
	for i, t := range r.Targets {
		switch v := VerdictOf(r.Rows(), i); {
		case v.Compare(verdict.Exempt) <= 0:
			targets = append(targets, t)
		case t.Arch.Info().Tegra:
		case v == verdict.JIT, v == verdict.Partial:
			targets = append(targets, t)
		}
	}
	return targets
}

// comparison is two reports on the i-th of their targets.
type comparison struct {
	before, now Report
	i           int
}

func (c comparison) change() Change {
	before, now := c.verdictIn(c.before), c.verdictIn(c.now)
	change := Change{Target: c.now.Targets[c.i].String(), Before: before, Now: now}
	ranAtAll := before != verdict.Fail && before != verdict.NA
	known, faults := c.faultsIn(c.before), c.faultsIn(c.now)
	for _, reason := range slices.Sorted(maps.Keys(faults)) {
		isWorse := ranAtAll && c.rank(faults[reason]) > c.rank(cmp.Or(known[reason], verdict.Native))
		if isWorse || reason == verdict.Unreadable {
			change.Faults = append(change.Faults, reason)
		}
	}
	if ranAtAll {
		change.Kernels = c.worseKernels(before)
	}
	change.IsWorse = len(change.Kernels) > 0 || len(change.Faults) > 0 || c.rank(now) > c.rank(before)
	return change
}

func (c comparison) verdictIn(r Report) verdict.Verdict {
	if r.IsUnserved(r.Targets[c.i]) {
		return verdict.NA
	}
	return VerdictOf(r.Rows(), c.i)
}

// rank orders verdicts by how much works, from everything to nothing.
func (c comparison) rank(v verdict.Verdict) int {
	switch {
	case v == verdict.NA, v == verdict.Fail:
		return 3
	case c.now.Standard.Passes(verdict.Finding{Verdict: v}):
		return 0
	case v == verdict.JIT:
		return 1
	}
	return 2
}

// faultsIn lists what is wrong with no kernel to show for it, such as damage or a clash with PyTorch.
func (c comparison) faultsIn(r Report) map[verdict.Reason]verdict.Verdict {
	faults := map[verdict.Reason]verdict.Verdict{}
	for _, f := range r.Rows() {
		x := f.Findings[c.i]
		namesNoKernel := len(x.Gaps) == 0 || x.Reason == verdict.RunTime || f.Library.Chooses
		if namesNoKernel && x.Verdict.Compare(verdict.JIT) >= 0 && x.Verdict.Compare(faults[x.Reason]) > 0 {
			faults[x.Reason] = x.Verdict
		}
	}
	return faults
}

// kernel is one of a package's. pkg is empty for a loose file, or for a package that only one side has.
type kernel struct{ pkg, name string }

// template is the same for a kernel's kin, since a new release gives templates other arguments.
func (k kernel) template() kernel { return kernel{k.pkg, verdict.Brief(k.name)} }

// worseKernels names the kernels that fare worse than they did, or than their kin did if they are new.
func (c comparison) worseKernels(before verdict.Verdict) (worse []string) {
	old := c.kernelsIn(c.before, c.now)
	worstOfKin := map[kernel]int{}
	for k, v := range old {
		worstOfKin[k.template()] = max(worstOfKin[k.template()], c.rank(v))
	}
	for k, v := range c.kernelsIn(c.now, c.before) {
		was, existed := old[k]
		ran := was == verdict.Native || was == verdict.JIT
		lowersTheWhole := v == verdict.Fail || c.rank(v) > c.rank(before)
		switch {
		case ran && v == verdict.Exempt, // it is now hollow, or for other GPUs
			existed && c.rank(v) > c.rank(was),
			!existed && c.rank(v) > worstOfKin[k.template()] && lowersTheWhole:
			worse = append(worse, k.name)
		}
	}
	return list.Distinct(worse)
}

func (c comparison) kernelsIn(r, other Report) map[kernel]verdict.Verdict {
	all := map[kernel]verdict.Verdict{}
	for _, f := range r.Files {
		if x := f.Findings[c.i]; len(x.Gaps) == 0 && x.Verdict != verdict.Native {
			continue // the verdict is on the file as a whole
		}
		pkg := other.sharedPackage(f)
		for name, v := range f.Kernels(c.i) {
			if k := (kernel{pkg, name}); v.Compare(all[k]) > 0 {
				all[k] = v
			}
		}
	}
	return all
}

// sharedPackage names the package of another report's file, if this report has one of that name.
func (r Report) sharedPackage(f *File) string {
	for _, own := range slices.Concat(r.Files, r.Missing) {
		if f.Owner != nil && own.Owner != nil && own.Owner.Name == f.Owner.Name {
			return f.Owner.Name
		}
	}
	return ""
}
