package doctor

import (
	"slices"

	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/cmd/archc/internal/toolkits"
	"archc/compiler/verify"
)

// Kind is what a problem is about.
type Kind string

// The kinds, in the order that they are to be mended.
const (
	InDriver   Kind = "driver"
	InTorch    Kind = "torch"
	InToolkit  Kind = "toolkit"
	InCompiler Kind = "compiler"
	InPackage  Kind = "package"
)

// Problem is a cause and its fix.
type Problem struct {
	Kind    Kind
	Warning bool // nothing that is installed fails because of it
	Package string
	Cause   Cause
	Faults  []Fault
	Fix     fix.Fix
}

// Fault is what is wrong with one file.
type Fault struct {
	Location files.Location
	verify.Finding
}

// Healthy reports whether none of the problems is more than a warning.
func Healthy(problems []Problem) bool { return list.Every(problems, isWarning) }

func isWarning(p Problem) bool { return p.Warning }

// Problems lists what is wrong, in the order to mend it, and then the warnings. Each fix counts on those before it.
func (m *Machine) Problems(strict, allowJIT bool) []Problem {
	problems := m.driverProblems()
	needs := toolkits.Needs{Targets: m.Targets, Torch: m.Torch.CUDA}
	var replaced []string // along with PyTorch
	if p, ok := m.torchProblem(allowJIT); ok {
		if build, found := m.torchBuild(); found && !p.Warning {
			p.Fix = m.installTorch(build)
			needs.Torch, replaced = build.CUDA, m.Companions
		}
		problems = append(problems, p)
	}
	var packages []Problem
	for _, p := range m.Packages {
		if p.Kind == PyTorch || slices.Contains(replaced, p.Name) {
			continue
		}
		if problem, ok := m.packageProblem(p, allowJIT); ok {
			problem.Fix = m.mend(p, problem.Faults, needs)
			packages = append(packages, problem)
		}
	}
	mustBuild := slices.ContainsFunc(packages, func(p Problem) bool { return !p.Fix.Command.IsZero() && !p.Warning })
	problems = slices.Concat(problems, m.toolkitProblems(needs, mustBuild), packages)
	for i := range problems {
		problems[i].Warning = problems[i].Warning && !strict
	}
	return append(list.Filter(problems, func(p Problem) bool { return !p.Warning }), list.Filter(problems, isWarning)...)
}

func (m *Machine) driverProblems() []Problem {
	var problems []Problem
	for _, t := range m.Targets {
		if mismatch, advice := t.Mismatch(); mismatch != "" {
			problems = append(problems, Problem{Kind: InDriver, Cause: DriverMismatch{t}, Fix: fix.Fix{Advice: advice}})
		}
	}
	return problems
}
