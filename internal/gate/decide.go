package gate

import (
	"maps"
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/verdict"
	"archc/internal/verify"
	"archc/plugins"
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

// Decision is an outcome, with its causes where the verdicts' own fixes would not help.
type Decision struct {
	Outcome   Outcome
	Swallowed []fix.Message // the failures that archc caused, and that the build went on without

	whole   Explanation            // of a build without device code
	byPath  map[string]Explanation // of the failing files
	rebuild fix.Command            // compiles the outputs again; may be none

	Asked, Made []archdb.Code
	Unjudged    Unjudged
	Notices     []Explanation // they fail nothing
}

// Explanation is a cause with its fix. The zero value is none.
type Explanation struct {
	Cause Cause
	Fix   fix.Fix
}

// OK reports whether `archc run` should succeed.
func (d Decision) OK() bool {
	return (d.Outcome == Passed || d.Outcome == NothingToJudge) && d.Swallowed == nil
}

// WentPastTheShim reports whether the build seems to call nvcc by a path of its own.
func (d Decision) WentPastTheShim() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(d.byPath)), func(x Explanation) bool { return x.Cause == PastTheShim{} })
}

// Explain returns the cause of a finding on a file, if the gate knows more of it than the verdict does.
func (d Decision) Explain(f *verify.File, x verdict.Finding) Explanation {
	switch {
	case d.Outcome == NoDeviceCode:
		return d.whole
	case !f.OK && isCurable(x):
		return d.byPath[f.Location.Path]
	}
	return Explanation{}
}

// Complete gives a verdict's own fix the command that builds again. That is never the one that has just run.
func (d Decision) Complete(remedy fix.Fix) fix.Fix {
	if remedy.Command.IsRebuild() {
		remedy.Command = d.rebuild
	}
	return remedy
}

// Decide judges a build. Device code is judged wherever it was found, whatever the command line seemed to say.
func Decide(e Evidence) Decision {
	d := Decision{Swallowed: e.swallowed(), Asked: e.asked(), Made: e.Made, Unjudged: e.Unjudged, Notices: e.notices()}
	if n := e.Verdicts.Ignored; n > 0 {
		d.Unjudged = append(slices.Clip(d.Unjudged), Skipped{Reason: Ignored, Count: n})
	}
	switch {
	case e.HoldsCode && e.Verdicts.OK:
		d.Outcome = Passed
	case e.HoldsCode:
		d.Outcome, d.byPath = WillNotRun, map[string]Explanation{}
		allStale := sync.OnceValue(e.stale)
		for _, f := range list.Filter(e.Verdicts.Files, NeedsCompiling) {
			if _, known := d.byPath[f.Location.Path]; !known {
				d.byPath[f.Location.Path] = e.uncured(f, allStale)
			}
		}
		if len(e.Events) == 0 {
			d.rebuild, _ = e.redo(nil)
		}
	case e.onlyPrepared():
		d.Outcome = NothingToJudge
	default:
		d.Outcome = NoDeviceCode
		d.whole = firstOf(e.outputsNotFound, e.compilesFailed, e.buildsElsewhere, e.switchedOff, e.forceCUDAOff, e.asksForGPU, e.prebuilt, e.staleModules, neverCalled)
	}
	return d
}

func firstOf(candidates ...func() Explanation) Explanation {
	for _, candidate := range candidates {
		if x := candidate(); x.Cause != nil {
			return x
		}
	}
	return Explanation{}
}

// swallowed lists the shim's refusals, but for lines that were run again and succeeded.
func (e Evidence) swallowed() []fix.Message {
	var messages []fix.Message
	for i, failed := range e.Events {
		redone := failed.Refusal != nil && slices.ContainsFunc(e.Events[i+1:], func(later record.Event) bool {
			return !later.Failed && slices.Equal(later.Outputs, failed.Outputs) && slices.Equal(later.Sources, failed.Sources)
		})
		if failed.Refusal != nil && !redone {
			messages = append(messages, *failed.Refusal)
		}
	}
	return messages
}

// asked lists the images that the build itself asked for.
func (e Evidence) asked() []archdb.Code {
	var codes []archdb.Code
	for _, entry := range e.Entries {
		codes = append(codes, entry.Asked...)
	}
	return archdb.SortedCodes(codes)
}

// onlyPrepared reports whether the command was not meant to make anything.
func (e Evidence) onlyPrepared() bool {
	mayBeIdle := list.Every(e.Steps, func(s plugins.Step) bool { return s.Makes == plugins.Nothing || s.MayBeIdle })
	return mayBeIdle || e.Configured && len(e.Events) == 0 && !e.MadeAny
}

// curable lists the failures that compiling again, through the shim, would cure.
var curable = []verdict.Reason{verdict.NoImage, verdict.PTXOnly, verdict.PTXTooNew, verdict.LostKernels, verdict.NotLinked, verdict.ToolkitClash, verdict.OldDriver, verdict.Unsettled, verdict.NeedsZstd}

func isCurable(x verdict.Finding) bool { return slices.Contains(curable, x.Reason) }

// NeedsCompiling reports whether a file fails in a way that compiling it again would cure.
func NeedsCompiling(f *verify.File) bool { return !f.OK && slices.ContainsFunc(f.Findings, isCurable) }
