// Package rewrite decides what a line of nvcc should become. It is pure: a line, a policy and a toolkit go
// in, and a plan comes out with the reason for each of its choices.
package rewrite

import (
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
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
	NeedsSpecific []archdb.Capability // it compiles only for their "a" forms
	NeedsOwnHost  bool                // the architecture that prune would give its host side has other kernels
	Knowledge
}

// Places says where a line's sources lie, each by its absolute path. A source that it lacks is in no project.
type Places map[string]policy.Place

// Of returns the place of one of a line's sources.
func (places Places) Of(line *nvcc.Line, source string) policy.Place {
	if known, ok := places[line.Abs(source)]; ok {
		return known
	}
	return policy.Place{Path: line.Abs(source)}
}

// rulesFor returns the policy's rules for one of a line's sources.
func (in Input) rulesFor(source string) policy.Rules {
	return in.Policy.Rules.For(policy.SourceAt(in.Places.Of(in.Line, source)))
}

// Object is a container of relocatable code.
type Object struct {
	Name   string        // the file that holds it
	Source policy.Source // what rules are matched against: its source if known, else its file
	Codes  []archdb.Code
}

// Action is what happens to an image.
type Action string

// The actions.
const (
	Kept    Action = "kept"
	Added   Action = "added"
	Dropped Action = "dropped"
)

// Choice is what happens to one image, and why.
type Choice struct {
	nvcc.Gencode
	Action Action
	Reason string
}

// Plan is what to run for a line.
type Plan struct {
	Asked      *nvcc.Line
	Line       *nvcc.Line
	Unchanged  string // why the line passes as it is; empty if it was planned
	Choices    []Choice
	Messages   []fix.Message       // its warnings
	Rules      policy.Rules        // those that match the line's sources
	Exempt     []archdb.Target     // the targets that they leave out
	JIT        []archdb.Capability // targets that this toolkit can only serve with PTX
	Comparison Comparison
	Retry      *Plan // what to run instead if this fails

	UnreadDefault string // a variable that archc has set, for which the project would have computed a list

	WithoutDefault *Plan         // what to run instead if what fails is the line's own architecture, and that is only a default
	Own            []archdb.Code // what the build asked for, built or not
	PrunedHost     archdb.Arch   // the architecture of the line's own host side, if prune has dropped it

	input       Input
	requests    nvcc.Requests
	host        archdb.Arch
	onlyAssumed []archdb.Arch
}

// Host is the architecture whose kernels and variables the host side defines and registers.
func (p *Plan) Host() archdb.Arch { return p.host }

// ReplacesNative reports whether the targets stand in the place of an -arch=native that found no GPU.
func (p *Plan) ReplacesNative() bool { return p.requests.Native && len(p.input.Native) == 0 }

// IsOnlyAssumed reports whether an architecture is built for this machine's GPU, and for no target.
func (p *Plan) IsOnlyAssumed(a archdb.Arch) bool {
	return slices.Contains(p.onlyAssumed, a)
}

// Place says where one of the line's sources lies.
func (p *Plan) Place(source string) policy.Place { return p.input.Places.Of(p.Asked, source) }

// RuleFor returns a rule that matches one of the line's sources, and does nothing yet.
func (p *Plan) RuleFor(source string) policy.Rule { return p.input.Policy.RuleFor(p.Place(source)) }

// With plans the same line again with more knowledge of its source.
func (p *Plan) With(learn func(*Input)) (*Plan, error) {
	in := p.input
	learn(&in)
	return Make(in)
}

// Gencodes returns the images with any of the actions.
func (p *Plan) Gencodes(actions ...Action) []nvcc.Gencode {
	var gencodes []nvcc.Gencode
	for _, c := range p.Choices {
		if slices.Contains(actions, c.Action) {
			gencodes = append(gencodes, c.Gencode)
		}
	}
	return gencodes
}

// Promised names the images that the output must hold: those that were added, and the line's own SASS. A
// device link keeps no PTX.
func (p *Plan) Promised() []archdb.Code {
	if p.Unchanged != "" || len(p.Line.Sources()) == 0 && len(p.Gencodes(Added)) == 0 {
		return nil
	}
	added := nvcc.Images(p.Gencodes(Added))
	return slices.DeleteFunc(nvcc.Images(p.Gencodes(Kept, Added)), func(c archdb.Code) bool {
		return c.Kind != archdb.SASS && (p.Line.DeviceLinks() || !slices.Contains(added, c))
	})
}

// For returns the line as it would be with exactly these images.
func (p *Plan) For(gencodes []nvcc.Gencode) *nvcc.Line {
	line := p.Asked.Replace(func(o nvcc.Option) ([]string, bool) { return nil, p.requests.IsArchitecture(o) })
	if line.Has(nvcc.LinkTimeOpt) && len(line.Sources()) > 0 {
		// nvcc refuses -dlto beside -gencode. Its two effects are lto_NN images and relocatable code.
		line = line.Without(nvcc.LinkTimeOpt)
		if !line.Has(nvcc.DeviceC) {
			line = line.Without(nvcc.Relocatable).With("-rdc=true")
		}
	}
	return p.around(line, gencodes)
}

// around puts gencodes before a line's flags, but those of the host's architecture after them: that must be the last
// that the line brings up.
func (p *Plan) around(line *nvcc.Line, gencodes []nvcc.Gencode) *nvcc.Line {
	var others, hosts []nvcc.Gencode
	for _, g := range gencodes {
		if g.Virtual == p.host {
			hosts = append(hosts, g)
		} else {
			others = append(others, g)
		}
	}
	return line.Prepend(text.Strings(others)...).With(text.Strings(hosts)...)
}

// Make plans a line. It fails where a target that no rule exempts could get nothing that runs.
func Make(in Input) (*Plan, error) {
	if route, isUntouched := Untouched(in.Line); isUntouched {
		return unchanged(in.Line, route.Why), nil
	}
	if len(in.Policy.Targets) == 0 {
		return unchanged(in.Line, Because(NoTargets).Why), nil
	}
	d := newDraft(in)
	if d.specialised() {
		return d.leaveSpecialised()
	}
	decide := d.compile
	if len(in.Line.Sources()) == 0 {
		decide = d.link
	}
	plan, err := decide()
	if err == nil && plan.Unchanged == "" {
		plan.WithoutDefault = d.withoutDefault()
	}
	return plan, err
}

func unchanged(line *nvcc.Line, why string) *Plan {
	return &Plan{Asked: line, Line: line, Unchanged: why}
}

// Splits reports whether a line has to become several: its sources fall under different rules, or it both
// compiles and links with -dlto, where nvcc takes only one architecture.
func Splits(in Input) bool {
	line, p := in.Line, in.Policy
	sources := line.Sources()
	if _, isUntouched := Untouched(line); isUntouched || len(sources) == 0 || len(p.Targets) == 0 {
		return false
	}
	if line.Has(nvcc.LinkTimeOpt) && line.DeviceLinks() {
		return !line.Has(nvcc.GenerateCode, nvcc.GPUCode) // with those, nvcc refuses it
	}
	allowed := func(source string) []archdb.Target {
		rules := in.rulesFor(source)
		return list.Filter(p.Targets, func(t archdb.Target) bool { return rules.Allow(t.Arch) })
	}
	differs := func(source string) bool { return archdb.Names(allowed(source)) != archdb.Names(allowed(sources[0])) }
	return slices.ContainsFunc(sources, differs) && (!line.Compiles() || !line.Has(nvcc.Output))
}
