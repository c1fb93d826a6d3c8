package rewrite

import "archc/compiler/nvcc"

// Way is how a line is run.
type Way string

// The ways.
const (
	WayPlain    Way = "plain"    // by nvcc, unchanged
	WayCache    Way = "cache"    // through a compiler cache
	WayWhole    Way = "whole"    // by nvcc, rewritten
	WayPipeline Way = "pipeline" // rewritten, and step by step
)

// Route is the way that a line takes through the shim, with the reason.
type Route struct {
	Way    Way
	Reason RouteReason
	Why    string // the reason in words
}

// RouteFor returns the route that a reason leads to.
func RouteFor(r RouteReason) Route {
	row := routes[r]
	return Route{Way: row.way, Reason: r, Why: row.why}
}

// RouteFacts are all that a route depends on.
type RouteFacts struct {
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
func ChooseRoute(f RouteFacts) Route {
	if r, ok := BypassRoute(f); ok {
		return r
	}
	return RouteFor(reasonUnderPolicy(f))
}

// BypassRoute routes the lines that go to plain nvcc under any policy, even a broken one: a probe that failed would
// turn CUDA off.
func BypassRoute(f RouteFacts) (Route, bool) {
	switch {
	case f.Disabled:
		return RouteFor(ReasonDisabled), true
	case f.Nested:
		return RouteFor(ReasonNested), true
	case f.Unreadable, isCcachesQuestion(f):
		return Route{}, false
	}
	return UntouchedRoute(f.Line)
}

// UntouchedRoute routes the lines that hold nothing to rewrite.
func UntouchedRoute(l *nvcc.Line) (Route, bool) {
	switch {
	case l.Has(nvcc.Question), !l.Has(nvcc.Input, nvcc.Library):
		return RouteFor(ReasonQuestion), true
	case l.Has(nvcc.NoFatbin):
		return RouteFor(ReasonNoFatbin), true
	case IsProbe(l):
		return RouteFor(ReasonProbe), true
	case len(l.Sources()) == 0 && !l.DeviceLinks():
		return RouteFor(ReasonNoDeviceCode), true
	}
	return Route{}, false
}

// isCcachesQuestion reports whether ccache preprocesses a source whose compile the shim will rewrite.
func isCcachesQuestion(f RouteFacts) bool {
	if !f.AskedByCcache {
		return false
	}
	_, untouched := UntouchedRoute(f.Line.Without(nvcc.NoFatbin))
	return !untouched
}

// reasonUnderPolicy routes a line that does not bypass the policy. The first reason that holds counts.
func reasonUnderPolicy(f RouteFacts) RouteReason {
	l := f.Line
	switch {
	case !f.HasTargets:
		return ReasonNoTargets
	case f.Unreadable:
		return ReasonUnreadable
	case isCcachesQuestion(f):
		return ReasonCcacheAsks
	case f.HostLink:
		return ReasonHostLink
	case l.Has(nvcc.DryRun):
		return ReasonDryRun
	case l.Has(nvcc.Run):
		return ReasonRunsProgram
	case f.Cacheable && !f.NeedsPipeline:
		return ReasonLauncher
	case !f.Pipeline && !f.NeedsPipeline:
		return ReasonPipelineOff
	case !l.Compiles(), !l.Writes(), l.Has(nvcc.CUDAOutput), len(l.Values(nvcc.Input)) != 1:
		return ReasonNotOneSource
	case l.Has(nvcc.Verbose, nvcc.Time) && !f.NeedsPipeline:
		return ReasonReportsSteps
	case f.SpecialFile:
		return ReasonSpecialFile
	case f.Wrapper:
		return ReasonWrapper
	}
	return ReasonOneSource
}
