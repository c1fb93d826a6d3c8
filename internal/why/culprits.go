package why

import (
	"errors"
	"slices"

	"archc/archdb"
	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/list"
	"archc/internal/toolkits"
	"archc/internal/verdict"
)

// culprits picks the problems that would explain an error. If a package in the trace has one, other packages are left
// out. Otherwise they are suspects too, since CUDA may report a failed launch long after it was made.
func culprits(m errlog.Match, problems []doctor.Problem, inTrace []string) []doctor.Problem {
	found := list.Filter(problems, func(p doctor.Problem) bool { return isExplainedBy(m, p) })
	isOfPackage := func(p doctor.Problem) bool { return p.Kind == doctor.InPackage || p.Kind == doctor.InRunTime }
	isInTrace := func(p doctor.Problem) bool { return isOfPackage(p) && slices.Contains(inTrace, p.Package) }
	if slices.ContainsFunc(found, isInTrace) {
		found = list.Filter(found, func(p doctor.Problem) bool { return !isOfPackage(p) || isInTrace(p) })
	}
	for i, p := range found {
		isConfirmed := p.Kind == doctor.InLoading || p.Kind == doctor.InRunTime || m.Shows == errlog.OldCompiler
		found[i].Warning = p.Warning && !isConfirmed
	}
	firstBuild := slices.IndexFunc(found, func(p doctor.Problem) bool { return p.Fix.Rebuilds })
	if firstBuild < 0 {
		return found
	}
	// A build needs its toolkit and compiler first.
	tools := list.Filter(problems, func(p doctor.Problem) bool {
		return !p.Warning && (p.Kind == doctor.InToolkit || p.Kind == doctor.InCompiler) && !isExplainedBy(m, p)
	})
	return slices.Insert(found, firstBuild, tools...)
}

func looksAt(m errlog.Match, kinds ...doctor.Kind) bool {
	return slices.ContainsFunc(kinds, func(kind doctor.Kind) bool { return slices.Contains(m.Look, string(kind)) })
}

func isExplainedBy(m errlog.Match, p doctor.Problem) bool {
	hasNoCode := slices.ContainsFunc(p.Faults, func(f doctor.Fault) bool { return f.Reason == verdict.NoDeviceCode })
	runsThroughPTX := p.Warning && p.Faults != nil
	switch compiler, isCompilers := p.Cause.(doctor.BadCompiler); {
	case !looksAt(m, p.Kind):
		return false
	case p.Cause == doctor.Cause(doctor.HiddenGPUs{}):
		return m.Shows == errlog.NoGPU
	case isCompilers:
		return isCompilerToBlame(m, compiler)
	case p.Kind == doctor.InPackage && hasNoCode != (m.Shows == errlog.NoDeviceCode):
		return false
	}
	return !runsThroughPTX || m.Shows == errlog.OnlyPTX
}

func isCompilerToBlame(m errlog.Match, compiler doctor.BadCompiler) bool {
	k := compiler.Toolkit
	cause, _ := m.Words(nil)
	switch _, isOld := errors.AsType[toolkits.OldGCC](k.CompilerErr); {
	case isOld:
		return m.Shows == errlog.OldCompiler
	case m.IsWeak, compiler.Why == cause:
		return true
	case m.Shows == errlog.RefusedCompiler:
		return k.Refuses(k.Compiler)
	}
	return m.Shows == errlog.NoCompiler && k.CompilerErr != nil
}

// missing names the first fact that the log lacks, of those that would settle an error's cause.
func (e Evidence) missing(m errlog.Match, found []doctor.Problem) errlog.Kind {
	f := e.facts
	hasDriver := slices.ContainsFunc(e.targets, func(t archdb.Target) bool { return t.Driver.CUDA != 0 })
	isOfDriver := m.Shows == errlog.OnlyPTX || m.Shows == errlog.Unreadable || m.Shows == errlog.TooNew
	hasNoImage := m.Shows == errlog.NoImage || m.Shows == errlog.NoFunction
	switch {
	case (isOfDriver || hasNoImage) && len(e.targets) == 0 && found == nil:
		return errlog.GPU
	case isOfDriver && !hasDriver:
		return errlog.Driver
	case (isOfDriver && found == nil || hasNoImage) && e.trace.IsTorch && f.Torch.CUDA == 0 && f.TorchCodes == nil && f.Codes == nil:
		return errlog.TorchCUDA
	case (isOfDriver && found == nil || m.Shows == errlog.NoFunction) && f.NVCC == 0 && f.BuiltWith == 0 && f.Codes == nil:
		return errlog.NVCC
	case !hasDriver && slices.ContainsFunc(found, func(p doctor.Problem) bool { return p.Kind == doctor.InTorch && !p.Fix.Command.IsZero() }):
		return errlog.Driver // it decides which index will do
	}
	return ""
}
