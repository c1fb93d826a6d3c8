package gate

import (
	"slices"

	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/verify"
	"archc/plugins/build"
)

// Outcome is how a build fared.
type Outcome int

// The outcomes.
const (
	Passed         Outcome = iota
	NothingToJudge         // the command only configured or cleaned
	NoDeviceCode
	WillNotRun
)

// Decision is an outcome, with its cause where the verdicts' own fixes would not help.
type Decision struct {
	Outcome Outcome
	Cause   Cause // may be nil
	Fix     fix.Fix
}

// OK reports whether `archc run` should succeed.
func (d Decision) OK() bool { return d.Outcome == Passed || d.Outcome == NothingToJudge }

// Explains reports whether the cause is that of a finding on a file.
func (d Decision) Explains(f *survey.File, x verify.Finding) bool {
	return d.Outcome == NoDeviceCode || d.Cause != nil && !f.OK && isCurable(x)
}

// explanation is a cause with its fix. The zero value is none.
type explanation struct {
	cause Cause
	fix   fix.Fix
}

// Decide judges a build. Device code is judged wherever it was found, whatever the command line seemed to say.
func Decide(e Evidence) Decision {
	switch {
	case e.HoldsCode && e.Verdicts.OK:
		return Decision{Outcome: Passed}
	case e.HoldsCode && !slices.ContainsFunc(e.Verdicts.Files, NeedsCompiling):
		return Decision{Outcome: WillNotRun}
	case e.HoldsCode: // "build it again" is what was just done
		x := firstOf(e.otherCompiler, e.staleFiles, e.nothingRebuilt, pastTheShim)
		return Decision{WillNotRun, x.cause, x.fix}
	case e.onlyPrepared():
		return Decision{Outcome: NothingToJudge}
	}
	x := firstOf(e.outputsNotFound, e.buildsElsewhere, e.switchedOff, e.forceCUDAOff, e.asksForGPU, e.prebuilt, e.staleModules, neverCalled)
	return Decision{NoDeviceCode, x.cause, x.fix}
}

func firstOf(candidates ...func() explanation) explanation {
	for _, candidate := range candidates {
		if x := candidate(); x.cause != nil {
			return x
		}
	}
	return explanation{}
}

// onlyPrepared reports whether the command was not meant to make anything.
func (e Evidence) onlyPrepared() bool {
	mayBeIdle := list.Every(e.Steps, func(s build.Step) bool { return s.Makes == build.Nothing || s.MayBeIdle })
	return mayBeIdle || e.Configured && len(e.Events) == 0 && !e.MadeAny
}

// curable lists the failures that compiling again, through the shim, would cure.
var curable = []verify.Reason{verify.NoImage, verify.PTXOnly, verify.PTXTooNew, verify.LostKernels, verify.NotLinked, verify.ToolkitClash, verify.OldDriver, verify.Unsettled}

func isCurable(x verify.Finding) bool { return slices.Contains(curable, x.Reason) }

// NeedsCompiling reports whether a file fails in a way that compiling it again would cure.
func NeedsCompiling(f *survey.File) bool { return !f.OK && slices.ContainsFunc(f.Findings, isCurable) }
