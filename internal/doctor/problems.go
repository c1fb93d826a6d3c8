package doctor

import (
	"cmp"
	"slices"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/toolkits"
	"archc/internal/verdict"
	"archc/internal/verify"
)

// Kind is what a problem is about.
type Kind string

// The kinds, in the order that they are to be mended.
const (
	InDriver   Kind = "driver"
	InTorch    Kind = "torch"
	InToolkit  Kind = "toolkit"
	InCompiler Kind = "compiler"
	InLoading  Kind = "loading"
	InPackage  Kind = "package"
	InRunTime  Kind = "run-time"
)

// Problem is a cause and its fix.
type Problem struct {
	Kind       Kind
	Warning    bool // nothing that is installed fails because of it
	IsDoubtful bool // only an error can confirm it, so doctor does not report it
	Package    string
	Cause      Cause
	Faults     []Fault
	Fix        fix.Fix
}

// Fault is what is wrong with one file.
type Fault struct {
	File *verify.File
	verdict.Finding
}

// Healthy reports whether none of the problems is more than a warning.
func Healthy(problems []Problem) bool { return list.Every(problems, isWarning) }

func isWarning(p Problem) bool { return p.Warning }

// Problems lists what is wrong, in the order to mend it, and then the warnings. Each fix counts on those before it.
func (m *Machine) Problems(strict, allowJIT bool) []Problem {
	return list.Filter(m.Suspicions(strict, allowJIT), func(p Problem) bool { return !p.IsDoubtful })
}

// Suspicions are the Problems with the doubtful ones.
func (m *Machine) Suspicions(strict, allowJIT bool) []Problem {
	problems := m.driverProblems()
	needs := toolkits.Needs{Targets: m.Targets, Torch: m.Torch.CUDA, Release: m.torchRelease()}
	var replaced []string // PyTorch, and what comes along with it
	if p, ok := m.torchProblem(allowJIT); ok {
		if build, found := m.torchBuild(); found && !p.Warning {
			p.Fix = m.installTorch(build)
			replaced = append([]string{"torch", "triton", "pytorch-triton"}, list.Filter(m.Companions, build.Carries)...)
			if needs.Torch = build.CUDA; !build.Has(needs.Release) { // pip then takes the index's newest
				needs.Release = cmp.Or(build.Last, build.First)
			}
		}
		problems = append(problems, p)
	}
	var packages []Problem
	for _, p := range list.Filter(m.Packages, func(p *Package) bool { return !slices.Contains(replaced, p.Name) }) {
		loading := m.loadingProblems(p, needs)
		if p.Kind == PyTorch {
			problems = append(problems, loading...)
			continue
		}
		packages = append(packages, loading...)
		if problem, ok := m.packageProblem(p, allowJIT); ok {
			problem.Fix = m.mend(p, problem.Faults, needs)
			packages = append(packages, problem)
		}
	}
	mustBuild := slices.ContainsFunc(packages, func(p Problem) bool { return p.Fix.Rebuilds && !p.Warning })
	problems = slices.Concat(problems, m.toolkitProblems(needs, mustBuild), packages, m.compilerProblems(replaced))
	for i := range problems {
		problems[i].Warning = problems[i].Warning && !strict
	}
	return append(list.Filter(problems, func(p Problem) bool { return !p.Warning }), list.Filter(problems, isWarning)...)
}
