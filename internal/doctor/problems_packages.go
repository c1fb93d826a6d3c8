package doctor

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/remedy"
	"archc/internal/text"
	"archc/internal/verdict"
)

// PackageProblems finds what keeps each package but PyTorch from loading or running. It leaves out the packages that
// an earlier fix replaces.
func (s Setup) PackageProblems(packages []*Package) (problems []Problem) {
	for _, p := range packages {
		if p.Kind == PyTorch || s.isReplaced(p.Name) {
			continue
		}
		problems = append(problems, s.loadingProblems(p)...)
		if worst := s.worstFailures(p); len(worst) > 0 {
			problems = append(problems, s.codeProblem(p, worst, s.packageFix(p, worst)))
		}
	}
	return problems
}

// failure is a finding that does not pass, with its file.
type failure struct {
	verdict.Finding
	file remedy.File
}

func (f failure) needsAnotherBuild() bool { return f.file.NeedsAnotherBuild(f.Finding) }

// hasReason returns a test for the failures that have one of some reasons.
func hasReason(reasons ...verdict.Reason) func(failure) bool {
	return func(f failure) bool { return slices.Contains(reasons, f.Reason) }
}

// failures lists all of a package's findings that do not pass.
func (s Setup) failures(p *Package) (all []failure) {
	showsOnAnyGPU := hasReason(verdict.ToolkitClash, verdict.NoDeviceCode, verdict.Unreadable)
	for _, file := range p.Files {
		for i, finding := range file.Findings {
			f := failure{Finding: finding, file: file}
			allAreForOtherCPUs := f.Verdict == verdict.NA && p.verdictOn(i) == verdict.NA
			switch {
			case len(s.Targets) == 0 && !showsOnAnyGPU(f):
			case f.Reason == verdict.WrongDriver: // DriverProblems has it
			case !s.standard.Passes(finding), allAreForOtherCPUs:
				all = append(all, f)
			}
		}
	}
	return all
}

// worstFailures lists the failures that stop a package from running, or else the slight ones.
func (s Setup) worstFailures(p *Package) []failure {
	if grave := slices.DeleteFunc(s.failures(p), p.runsDespite); len(grave) > 0 {
		return grave
	}
	return s.failures(p)
}

// runsDespite reports whether a failure is slight: the package starts more slowly, or does without some kernels.
func (p *Package) runsDespite(f failure) bool {
	switch {
	case f.Verdict == verdict.JIT, f.Reason == verdict.TooNew:
		return true
	case f.Reason == verdict.Specialised:
		return p.Kind != Extension
	}
	return f.Reason == verdict.RunTime && f.Verdict == verdict.Unknown
}

// codeProblem words a package's worst failures.
func (s Setup) codeProblem(p *Package, worst []failure, f fix.Fix) Problem {
	problem := Problem{Kind: InPackage, Package: p.Name, IsWarning: p.runsDespite(worst[0])}
	for _, x := range worst {
		fault := Fault{Path: x.file.File.String(), Reason: x.Reason, Message: x.Message, Verdict: x.Verdict}
		problem.Faults = append(problem.Faults, fault)
	}
	problem.Faults = slices.Compact(problem.Faults) // a file may fail alike on several targets

	subject := p.String()
	if p.IsUnsure {
		subject = "PyTorch, or else an extension of it,"
	}
	id, words := degreeOf(worst, problem.IsWarning)
	if on := s.targetsOf(worst); len(on) > 0 {
		words += " on " + text.List(on)
	}
	return problem.saying(id, f, "%s %s", subject, words)
}

// degreeOf says how badly a package falls short.
func degreeOf(worst []failure, areSlight bool) (id fix.ID, words string) {
	isUnsettled := func(f failure) bool { return f.Verdict == verdict.Unknown || f.Reason == verdict.Specialised }
	switch {
	case areSlight && slices.ContainsFunc(worst, hasReason(verdict.TooNew, verdict.RunTime)):
		return LacksKernels, "may lack some features"
	case areSlight:
		return LacksSASS, "lacks some SASS of its own"
	case list.Every(worst, hasReason(verdict.NearMiss)):
		return FailsInPart, "has kernels that will not run"
	case list.Every(worst, isUnsettled):
		return MayNotRun, "may not run"
	}
	return WillNotRun, "will not run"
}

// targetsOf lists the targets that have any of some failures.
func (s Setup) targetsOf(failures []failure) []archdb.Target {
	return list.Filter(s.Targets, func(t archdb.Target) bool {
		return slices.ContainsFunc(failures, func(f failure) bool { return f.Target.String() == t.String() })
	})
}

// packageFix gets another build of a package, if that would fix any of its failures.
func (s Setup) packageFix(p *Package, worst []failure) fix.Fix {
	if tooNew, found := list.Find(worst, hasReason(verdict.TooNew)); found { // no build helps
		return tooNew.Fix
	}
	f, found := list.Find(worst, failure.needsAnotherBuild)
	if !found {
		return worst[0].Fix
	}
	wanted := f.file.Wants(f.Finding, p.Files, s.Targets)
	wanted.Torch = cmp.Or(s.Torch, wanted.Torch)
	return s.anotherBuild(p, wanted)
}

// anotherBuild returns the fix that replaces a package. If the user has to build it, that is with the best toolkit.
func (s Setup) anotherBuild(p *Package, wanted remedy.Wanted) fix.Fix {
	wanted.Targets = s.Targets
	wanted.Toolkit = nvcc.Assumed(s.toolkitToInstall())
	if i, found := s.needs().Choose(s.Toolkits); found {
		best := s.Toolkits[i]
		wanted.Toolkit = best.Toolkit
		// archc passes over a toolkit that cannot work, but not one that is named, or that only does less well.
		_, isFlawed := s.needs().FlawOf(s.Toolkits[0].Toolkit)
		wanted.NameNVCC = s.nvccErr != nil || i != 0 && (s.isNVCCNamed || !isFlawed && s.Toolkits[0].CanCompile())
	}
	return p.Origin.Fix(wanted)
}
