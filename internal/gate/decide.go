package gate

import (
	"cmp"
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/text"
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
	Report    verify.Report // the verdicts, with the causes and the fixes that the build shows
	Causes    []fix.Problem // those in the report
	Swallowed []fix.Problem // the failures that archc caused, and that the build went on without
	Faults    []fix.Problem // they fail the build, though its kernels would run
	Notices   []fix.Problem // they fail nothing

	Asked, Made []archdb.Code
	Unjudged    Unjudged
}

// OK reports whether `archc run` should succeed.
func (d Decision) OK() bool {
	return d.Outcome != NoDeviceCode && d.Outcome != WillNotRun && len(d.Swallowed)+len(d.Faults) == 0
}

// Decide judges a build. Device code is judged wherever it was found, whatever the command line seemed to say.
func Decide(e Evidence) Decision {
	d := Decision{
		Report: e.Verdicts, Swallowed: e.swallowed(), Notices: e.notices(), Asked: e.asked(), Made: e.Made,
		Unjudged: e.Unjudged.Counted(),
	}
	if n := e.Verdicts.Ignored; n > 0 {
		d.Unjudged = append(slices.Clip(d.Unjudged), Skipped{Reason: Ignored, Count: n})
	}
	switch {
	case e.HoldsCode && e.Verdicts.OK:
		d.Outcome = Passed
		d.Faults = slices.Concat(e.misshapen(), e.NotLoading)
		if e.Lack.IsForHere {
			d.Faults = append(d.Faults, e.lackingLibraries()...)
		}
	case e.HoldsCode:
		d.Outcome = WillNotRun
		d.Report, d.Causes = e.explainFailures()
	case e.onlyPrepared():
		d.Outcome = NothingToJudge
		d.Report = verify.Report{OK: true, Targets: e.Targets}
	default:
		d.Outcome = NoDeviceCode
		d.Causes = []fix.Problem{e.whyNoCode()}
		d.Report = withoutCode(e.Verdicts, d.Causes[0])
	}
	d.Report.OK = d.OK()
	return d
}

// withoutCode puts the cause of a build without device code in the place of each finding's own words.
func withoutCode(r verify.Report, why fix.Problem) verify.Report {
	return r.WithRows(func(f verify.File) verify.File {
		f.Findings = list.Map(f.Findings, func(x verdict.Finding) verdict.Finding {
			x.Message = "no device code came out of the build: " + why.Text
			x.Fix = why.Fix
			return x
		})
		return f
	})
}

// explainFailures gives a cause to each finding that compiling again would cure, and a command to the other fixes that
// ask for a rebuild. That command is never the one that has just run.
func (e Evidence) explainFailures() (r verify.Report, causes []fix.Problem) {
	byPath, stale := map[string]*fix.Problem{}, sync.OnceValue(e.stale)
	for _, f := range list.Filter(e.Verdicts.Rows(), NeedsCompiling) {
		if _, isKnown := byPath[f.Location.Path]; isKnown {
			continue
		}
		why := e.uncured(f, stale)
		byPath[f.Location.Path] = why
		if why != nil {
			causes = append(causes, *why)
		}
	}
	var rebuild fix.Command
	if len(e.Events) == 0 {
		rebuild = e.redo(nil)
	}
	return e.Verdicts.WithRows(func(f verify.File) verify.File {
		f.Result = explained(&f, byPath[f.Location.Path], rebuild)
		return f
	}), causes
}

// explained returns a file's verdicts with its cause, which may be nil, and with the command that builds it again.
func explained(f *verify.File, why *fix.Problem, rebuild fix.Command) verdict.Result {
	complete := func(own fix.Fix) fix.Fix {
		if own.Rebuilds {
			own.Command = rebuild
		}
		return own
	}
	r := verdict.Result{Findings: slices.Clone(f.Findings), Warnings: slices.Clone(f.Warnings)}
	for i, x := range f.Findings {
		r.Findings[i].Fix = complete(x.Fix)
		if why != nil && !f.OK && isCurable(x) {
			r.Findings[i].Cause, r.Findings[i].Fix = why.Text, why.Fix
		}
	}
	for i, w := range f.Warnings {
		r.Warnings[i].Fix = complete(w.Fix)
	}
	return r
}

// whyNoCode returns the likeliest reason why a build made no device code.
func (e Evidence) whyNoCode() fix.Problem {
	turnOn := fix.Advise("turn on the project's own switch for CUDA; if the output is elsewhere, " +
		"name it with --verify PATH")
	saw := cause(NeverCalled, turnOn, "nvcc was never called through archc, and what the build made has no kernels")
	if !e.MadeAny && len(e.Installed) == 0 {
		name := fix.Advise("if its output is up to date or elsewhere, name that with --verify PATH; " +
			"or else turn on the project's own switch for CUDA")
		saw = cause(NothingSeen, name,
			"nvcc was never called through archc, and no new library, program or package was found")
	}
	return *cmp.Or(
		e.outputsNotFound(), e.compilesFailed(), e.buildsElsewhere(), e.switchedOff(),
		e.forceCUDAOff(), e.asksForGPU(), e.prebuilt(), e.staleModules(), saw,
	)
}

// misshapen returns the fault of outputs that run, and that the build has not made as the policy now asks.
func (e Evidence) misshapen() []fix.Problem {
	if len(e.Misshapen) == 0 {
		return nil
	}
	again := byRunning(e.redo(nil))
	if again.IsZero() {
		again = fix.Advise("clean the build with its own tool, and run this again")
	}
	const format = "the build kept code that was compiled with another prune or ptx, in these stale files: %s"
	return []fix.Problem{*cause(Stale, again, format, text.Few(e.shortAll(e.Misshapen), 8))}
}

// swallowed lists the shim's refusals, but for lines that were run again and succeeded.
func (e Evidence) swallowed() (refusals []fix.Problem) {
	for i, failed := range e.Events {
		isRetry := func(later record.Event) bool {
			return !later.Failed && slices.Equal(later.Outputs, failed.Outputs) &&
				slices.Equal(later.Sources, failed.Sources)
		}
		if failed.Refusal != nil && !slices.ContainsFunc(e.Events[i+1:], isRetry) {
			refusals = append(refusals, *failed.Refusal)
		}
	}
	return refusals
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
	onlyConfigured := e.Configured && len(e.Events) == 0 && !e.MadeAny
	return mayBeIdle || onlyConfigured
}

// curable lists the failures that compiling again, through the shim, would cure.
var curable = []verdict.Reason{
	verdict.NoImage, verdict.PTXOnly, verdict.PTXTooNew, verdict.LostKernels, verdict.NotLinked,
	verdict.ToolkitClash, verdict.OldDriver, verdict.Unsettled, verdict.NeedsZstd,
}

func isCurable(x verdict.Finding) bool { return slices.Contains(curable, x.Reason) }

// NeedsCompiling reports whether a file fails in a way that compiling it again would cure.
func NeedsCompiling(f *verify.File) bool { return !f.OK && slices.ContainsFunc(f.Findings, isCurable) }
