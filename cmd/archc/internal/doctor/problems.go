package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/text"
	"archc/cmd/archc/internal/survey"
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

// Problem is a fault and its fix.
type Problem struct {
	Kind    Kind    `json:"kind"`
	Warning bool    `json:"warning,omitempty"` // nothing that is installed fails of it
	Package string  `json:"package,omitempty"`
	Message string  `json:"message"`
	Faults  []Fault `json:"files,omitempty"`
	Fix     string  `json:"fix"`
	Command string  `json:"command,omitempty"` // the fix as a line to paste
}

// Fault is what is wrong with one file.
type Fault struct {
	Path    string        `json:"path"`
	Reason  verify.Reason `json:"reason"`
	Message string        `json:"message"`

	finding verify.Finding
}

// Healthy reports whether none of the problems is more than a warning.
func Healthy(problems []Problem) bool {
	return !slices.ContainsFunc(problems, func(p Problem) bool { return !p.Warning })
}

// Problems lists what is wrong, in the order to mend it, and then the warnings. Each fix counts on those before it.
func (m *Machine) Problems(strict, allowJIT bool) []Problem {
	var problems, packages []Problem
	for _, t := range m.Targets {
		if cause, fix := t.Mismatch(); cause != "" {
			problems = append(problems, Problem{Kind: InDriver, Message: cause, Fix: fix})
		}
	}
	torchCUDA, replaced := m.Torch.CUDA, false
	if p, ok := m.torchProblem(allowJIT); ok {
		if build, found := m.torchBuild(); found && !p.Warning {
			p.Fix = fmt.Sprintf("install PyTorch's build for CUDA %s, then run `archc doctor` again", build.CUDA)
			p.Command = text.Command(slices.Concat(m.install, []string{"--force-reinstall", "torch"}, m.companions, []string{"--index-url", build.Index()})...)
			torchCUDA, replaced = build.CUDA, true
		}
		problems = append(problems, p)
	}
	chosen := m.fitting(torchCUDA)
	for _, p := range m.Packages {
		if p.Kind == PyTorch || replaced && slices.Contains(m.companions, p.Name) {
			continue
		}
		if problem, ok := m.faultsOf(p, allowJIT); ok {
			m.mend(&problem, p, chosen)
			packages = append(packages, problem)
		}
	}
	mustBuild := slices.ContainsFunc(packages, func(p Problem) bool { return p.Command != "" && !p.Warning })
	problems = slices.Concat(problems, m.toolkitProblems(chosen, torchCUDA, mustBuild), packages)
	var grave, slight []Problem
	for _, p := range problems {
		if p.Warning = p.Warning && !strict; p.Warning {
			slight = append(slight, p)
		} else {
			grave = append(grave, p)
		}
	}
	return append(grave, slight...)
}

// host is the CPU of the machine that is judged.
func (m *Machine) host() archdb.CPU {
	for _, t := range m.Targets {
		if t.Host != "" {
			return t.Host
		}
	}
	return m.CPU
}

func (m *Machine) torchBuild() (archdb.TorchBuild, bool) {
	if m.host() != m.CPU { // pip here would install it for the wrong CPU
		return archdb.TorchBuild{}, false
	}
	toolkit := m.Torch.CUDA
	if len(m.Toolkits) > 0 {
		toolkit = m.Toolkits[0].Version
	}
	return archdb.TorchFor(m.Targets, m.CPU, toolkit)
}

func (m *Machine) torchProblem(allowJIT bool) (Problem, bool) {
	var p Problem
	ok := m.Torch.Version != "" && m.Torch.CUDA == 0 && len(m.Targets) > 0
	if p.Message = fmt.Sprintf("PyTorch %s was built without CUDA", m.Torch.Version); !ok && len(m.Packages) > 0 && m.Packages[0].Kind == PyTorch {
		p, ok = m.faultsOf(m.Packages[0], allowJIT)
	}
	p.Kind, p.Package, p.Fix = InTorch, "torch", "install a build of PyTorch for "+text.List(m.Targets)+", or build it from source"
	if slices.ContainsFunc(m.Targets, func(t archdb.Target) bool { return t.Arch.Info().Tegra }) {
		p.Fix = "on the Jetson, install the PyTorch that NVIDIA builds for its JetPack"
	}
	return p, ok
}

// gpuless are the faults that show without a target.
var gpuless = []verify.Reason{verify.ToolkitClash, verify.NoDeviceCode, verify.Unreadable}

// faultsOf gathers a package's findings into a problem without a fix.
func (m *Machine) faultsOf(p *Package, allowJIT bool) (Problem, bool) {
	var grave, slight []Fault
	for _, f := range p.Files {
		for i, x := range f.Findings {
			fault := Fault{f.Path, x.Reason, x.Message, x}
			switch {
			case len(m.Targets) == 0 && !slices.Contains(gpuless, x.Reason), x.Reason == verify.WrongDriver:
			case x.Verdict == verify.Native, x.Verdict == verify.Exempt, x.Verdict == verify.JIT && allowJIT:
			case x.Verdict == verify.NA && p.Verdict(i) != verify.NA: // it has files for several CPUs
			case x.Verdict == verify.JIT, x.Reason == verify.Specialised && p.Kind != Extension:
				slight = append(slight, fault)
			default:
				grave = append(grave, fault)
			}
		}
	}
	problem := Problem{Kind: InPackage, Package: p.Name, Faults: grave}
	verb := "will not run"
	switch {
	case grave == nil:
		problem.Faults, problem.Warning, verb = slight, true, "lacks some SASS of its own"
	case !slices.ContainsFunc(grave, func(f Fault) bool { return f.finding.Verdict != verify.Unknown && f.Reason != verify.Specialised }):
		verb = "may not run"
	}
	problem.Message = p.String() + " " + verb
	if hit := slices.DeleteFunc(slices.Clone(m.Targets), func(t archdb.Target) bool {
		return !slices.ContainsFunc(problem.Faults, func(f Fault) bool { return f.finding.Target.String() == t.String() })
	}); len(hit) > 0 {
		problem.Message += " on " + text.List(hit)
	}
	problem.Faults = slices.CompactFunc(problem.Faults, func(a, b Fault) bool { return a.Path == b.Path && a.Message == b.Message })
	return problem, problem.Faults != nil
}

// mend gives a package's problem its fix: a build with the chosen toolkit, where any fault yields to one.
func (m *Machine) mend(problem *Problem, p *Package, chosen *Toolkit) {
	i := slices.IndexFunc(problem.Faults, func(f Fault) bool { return strings.HasSuffix(f.finding.Fix, rebuildMark) })
	fault := problem.Faults[max(i, 0)]
	problem.Fix = strings.TrimSuffix(fault.finding.Fix, ": "+rebuildMark)
	if i < 0 {
		return
	}
	if p.Kind == Prebuilt {
		problem.Fix = "install a release of it that supports " + cmp.Or(text.List(m.Targets), "your GPU")
		return
	}
	forTorch := m.Torch.Version != "" && (archdb.NeedsCUDA(p.Name) || slices.ContainsFunc(p.Files, func(f *survey.File) bool { return f.LinksTorch }))
	r := survey.Rebuilder{Targets: m.Targets, Install: m.install, Isolated: !forTorch && !m.hasSetuptools}
	if chosen != nil && (chosen != &m.Toolkits[0] || m.NoNVCC != nil) {
		r.NVCC = chosen.NVCC
	}
	problem.Command = r.Command(p.Distribution, fault.Path)
}
