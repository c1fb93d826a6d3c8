package rewrite

import "archc/compiler/nvcc"

// Way is how a line is run.
type Way string

// The ways.
const (
	Plain    Way = "plain"    // by nvcc, unchanged
	Cache    Way = "cache"    // through a compiler cache
	Whole    Way = "whole"    // by nvcc, rewritten
	Pipeline Way = "pipeline" // rewritten, and step by step
)

// Route is the way that a line takes through the shim, with the reason.
type Route struct {
	Way    Way
	Reason Reason
	Why    string // the reason in words
}

// RouteFor returns the route that a reason leads to.
func Because(r Reason) Route {
	row := routes[r]
	return Route{Way: row.way, Reason: r, Why: row.why}
}

// RouteFacts are all that a route depends on.
type Facts struct {
	Line          *nvcc.Line
	Unreadable    bool // Line holds only a part of the line
	Disabled      bool // by ARCHC_DISABLE
	Nested        bool // a shim above this one has dealt with the line
	AskedByCcache bool // a ccache in front of the shim preprocesses the source

	HasTargets    bool
	Pipeline      bool // the policy allows the pipeline
	NeedsPipeline bool // the line must take the pipeline, in spite of the policy, a cache or a report of nvcc's
	HostLink      bool // the line's plan found nothing to do for the device
	Cacheable     bool // the policy has a launcher, and it takes this line
	SpecialFile   bool // the source or an output is missing its folder, or is not a regular file
	Wrapper       bool // the real nvcc is a script
}

// ChooseRoute routes a line. The pipeline is not final: archc may yet be unable to run nvcc's plan for the line.
func Choose(f Facts) Route {
	if r, ok := Bypass(f); ok {
		return r
	}
	return Because(reasonUnderPolicy(f))
}

// BypassRoute routes the lines that go to plain nvcc under any policy, even a broken one: a probe that failed would
// turn CUDA off.
func Bypass(f Facts) (Route, bool) {
	switch {
	case f.Disabled:
		return Because(Disabled), true
	case f.Nested:
		return Because(Nested), true
	case f.Unreadable, isCcachesQuestion(f):
		return Route{}, false
	}
	return Untouched(f.Line)
}

// UntouchedRoute routes the lines that hold nothing to rewrite.
func Untouched(l *nvcc.Line) (Route, bool) {
	switch {
	case l.Has(nvcc.Question), !l.Has(nvcc.Input, nvcc.Library):
		return Because(Question), true
	case l.Has(nvcc.NoFatbin):
		return Because(NoFatbin), true
	case Is(l):
		return Because(Probe), true
	case len(l.Sources()) == 0 && !l.DeviceLinks():
		return Because(NoDeviceCode), true
	}
	return Route{}, false
}

// isCcachesQuestion reports whether ccache preprocesses a source whose compile the shim will rewrite.
func isCcachesQuestion(f Facts) bool {
	if !f.AskedByCcache {
		return false
	}
	_, untouched := Untouched(f.Line.Without(nvcc.NoFatbin))
	return !untouched
}

// reasonUnderPolicy routes a line that does not bypass the policy. The first reason that holds counts.
func reasonUnderPolicy(f Facts) Reason {
	l := f.Line
	switch {
	case !f.HasTargets:
		return NoTargets
	case f.Unreadable:
		return Unreadable
	case isCcachesQuestion(f):
		return CcacheAsks
	case f.HostLink:
		return HostLink
	case l.Has(nvcc.DryRun):
		return DryRun
	case l.Has(nvcc.Run):
		return RunsProgram
	case f.Cacheable && !f.NeedsPipeline:
		return Launcher
	case !f.Pipeline && !f.NeedsPipeline:
		return PipelineOff
	case !l.Compiles(), !l.Writes(), l.Has(nvcc.CUDAOutput), len(l.Values(nvcc.Input)) != 1:
		return NotOneSource
	case l.Has(nvcc.Verbose, nvcc.Time) && !f.NeedsPipeline:
		return ReportsSteps
	case f.SpecialFile:
		return SpecialFile
	case f.Wrapper:
		return Wrapper
	}
	return OneSource
}
