package doctor

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/remedy"
	"archc/internal/toolkits"
	"archc/internal/verdict"
	"archc/internal/verify"
)

// onAnyGPU are the faults that show without a target.
var onAnyGPU = []verdict.Reason{verdict.ToolkitClash, verdict.NoDeviceCode, verdict.Unreadable}

// faultsOf sorts a package's findings into those that stop it from running, and those that do not.
func (m *Machine) faultsOf(p *Package, allowJIT bool) (grave, slight []Fault) {
	for _, f := range p.Files {
		for i, x := range f.Findings {
			switch {
			case len(m.Targets) == 0 && !slices.Contains(onAnyGPU, x.Reason):
			case x.Reason == verdict.WrongDriver: // a problem of its own
			case x.Verdict == verdict.Native, x.Verdict == verdict.Exempt, x.Verdict == verdict.JIT && (allowJIT || x.Reason == verdict.RunTime):
			case x.Verdict == verdict.NA && p.Verdict(i) != verdict.NA: // it has files for several CPUs
			case x.Verdict == verdict.JIT, x.Reason == verdict.Specialised && p.Kind != Extension, x.Reason == verdict.TooNew,
				x.Reason == verdict.RunTime && x.Verdict == verdict.Unknown:
				slight = append(slight, Fault{f, x})
			default:
				grave = append(grave, Fault{f, x})
			}
		}
	}
	return grave, slight
}

// packageProblem gathers a package's faults into a problem without a fix.
func (m *Machine) packageProblem(p *Package, allowJIT bool) (Problem, bool) {
	faults, slight := m.faultsOf(p, allowJIT)
	cause := PackageFails{Package: p.String(), Degree: WillNotRun}
	isUnsure := func(f Fault) bool { return f.Verdict == verdict.Unknown || f.Reason == verdict.Specialised }
	if faults == nil {
		faults, cause.Degree = slight, LacksSASS
		if slices.ContainsFunc(slight, func(f Fault) bool { return f.Reason == verdict.TooNew || f.Reason == verdict.RunTime }) {
			cause.Degree = LacksKernels
		}
	} else if list.Every(faults, func(f Fault) bool { return f.Reason == verdict.NearMiss }) {
		cause.Degree = FailsInPart
	} else if list.Every(faults, isUnsure) {
		cause.Degree = MayNotRun
	}
	cause.On = list.Filter(m.Targets, func(t archdb.Target) bool {
		return slices.ContainsFunc(faults, func(f Fault) bool { return f.Target.String() == t.String() })
	})
	faults = slices.CompactFunc(faults, func(a, b Fault) bool { return a.File == b.File && a.Message == b.Message })
	return Problem{Kind: InPackage, Warning: cause.Degree <= LacksKernels, Package: p.Name, Cause: cause, Faults: faults}, faults != nil
}

// mend returns the fix for a package's faults: another build, if that would mend any of them.
func (m *Machine) mend(p *Package, faults []Fault, needs toolkits.Needs) fix.Fix {
	if tooNew, ok := list.Find(faults, func(f Fault) bool { return f.Reason == verdict.TooNew }); ok { // no build helps
		return tooNew.Fix
	}
	fault, ok := list.Find(faults, func(f Fault) bool { return f.File.ToRemedy().NeedsAnotherBuild(f.Finding) })
	if !ok {
		return faults[0].Fix
	}
	w := fault.File.ToRemedy().Wants(fault.Finding, remedy.WithRepairs(list.Map(p.Files, (*verify.File).ToRemedy)), m.Targets)
	w.Torch = cmp.Or(m.Torch, w.Torch)
	return m.replace(p, w, needs)
}

// replace returns the fix that gets another build of a package. If that is made here, it is with the best toolkit.
func (m *Machine) replace(p *Package, w remedy.Wanted, needs toolkits.Needs) fix.Fix {
	w.Targets, w.Toolkit = m.Targets, nvcc.Assumed(toolkitToInstall(needs))
	if best, ok := needs.Choose(m.Toolkits); ok {
		w.Toolkit, w.NameNVCC = m.Toolkits[best].Toolkit, !m.IsFromLog && (best != 0 || m.NoNVCC != nil || m.Toolkits[best].IsDependency)
	}
	return p.Way.Fix(w)
}
