// Package rewrite decides what a line of nvcc should become, and which route it takes through the shim.
//
// Make is pure: a line, a policy and a toolkit go in, and a Plan comes out with the reason for each of its choices.
// ChooseRoute then says how to run the line.
package rewrite

import (
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
	"archc/internal/policy"
)

// Input is everything that a plan depends on.
type Input struct {
	Line    *nvcc.Line
	Policy  *policy.Policy
	Toolkit nvcc.Toolkit
	Native  []archdb.Capability // the local GPUs, if the line says -arch=native
	Exports Exports
	Objects []Object // what a device link reads
	Places  Places
	Recipe  string // the text of the project's build files, if archc has set a variable

	// What compiling or preprocessing the source has shown.
	NeedsSpecific []archdb.Capability // the source compiles only for the "a" forms of these
	NeedsOwnHost  bool                // the architecture that prune would give its host side has other kernels
	Knowledge
}

// Places says where a line's sources lie, each by its absolute path. A source that it lacks is in no project.
type Places map[string]policy.Place

// Of returns the place of one of a line's sources.
func (places Places) Of(line *nvcc.Line, source string) policy.Place {
	path := line.Abs(source)
	if known, ok := places[path]; ok {
		return known
	}
	return policy.Place{Path: path}
}

// rulesFor returns the policy's rules for one of a line's sources.
func (in Input) rulesFor(source string) policy.Rules {
	return in.Policy.Rules.For(in.Places.Of(in.Line, source))
}

// Object is a container of relocatable code.
type Object struct {
	Name   string       // the file that holds it
	Source policy.Place // what rules are matched against: its source if known, else its file
	Codes  []archdb.Code
}

// Make plans a line. It fails where a target that no rule exempts could get nothing that runs.
func Make(in Input) (*Plan, error) {
	if route, isUntouched := UntouchedRoute(in.Line); isUntouched {
		return unchanged(in.Line, route.Reason), nil
	}
	if len(in.Policy.Targets) == 0 {
		return unchanged(in.Line, ReasonNoTargets), nil
	}
	d := newDraft(in)
	decide := d.link
	switch {
	case d.isSpecialised():
		return d.leaveSpecialised()
	case d.hasSources:
		decide = d.compile
	}
	plan, err := decide()
	if err == nil && plan.Unchanged == "" {
		plan.WithoutDefault = d.withoutDefault()
	}
	return plan, err
}

func unchanged(line *nvcc.Line, reason RouteReason) *Plan {
	return &Plan{Asked: line, Line: line, Unchanged: RouteFor(reason).Why}
}

// MakeLoose plans a line that stops at PTX or a cubin, and so stays as it is. Its architecture counts as added if
// archc put it into a variable.
func MakeLoose(in Input) *Plan {
	d := newDraft(in)
	d.images = d.exported
	if len(d.own) == 0 && len(virtualsOf(d.images)) == 1 {
		d.plan.Comparison = d.comparison()
	}
	d.plan.Line = in.Line
	return d.plan
}

// AlreadyPlanned returns the plan for a line that another process has rewritten.
func AlreadyPlanned(line *nvcc.Line, toolkit nvcc.Toolkit, c Comparison) *Plan {
	return &Plan{Asked: line, Line: line, Comparison: c, requests: line.Requests(toolkit, nil)}
}

// MustSplit reports whether a line has to become several: its sources fall under different rules, or it both
// compiles and links with -dlto, where nvcc takes only one architecture.
func MustSplit(in Input) bool {
	line := in.Line
	switch _, isUntouched := UntouchedRoute(line); {
	case isUntouched, len(in.Policy.Targets) == 0:
		return false
	case line.CompilesToLTO() && line.DeviceLinks():
		return !line.Has(nvcc.GenerateCode, nvcc.GPUCode) // with either, nvcc refuses the line
	case line.Compiles() && line.Has(nvcc.Output): // nvcc refuses several sources for one output
		return false
	}
	allowedTargets := func(source string) string {
		rules := in.rulesFor(source)
		return archdb.Names(list.Filter(in.Policy.Targets, func(t archdb.Target) bool { return rules.Allow(t.Arch) }))
	}
	return len(slices.Compact(list.Map(line.Sources(), allowedTargets))) > 1
}
