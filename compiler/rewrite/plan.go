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
	Asked     *nvcc.Line // the line as the build gave it
	Line      *nvcc.Line // the line to run
	Unchanged string     // why the line passes as it is; empty if it was planned
	Choices   []Choice
	Warnings  []fix.Problem

	Rules      policy.Rules        // the rules that match the line's sources
	Exempt     []archdb.Target     // the targets that the rules leave out
	JIT        []archdb.Capability // targets that this toolkit can only serve with PTX
	Own        []archdb.Code       // what the build asked for, built or not
	PrunedHost archdb.Arch         // the architecture of the line's own host side, if prune has dropped it
	Comparison Comparison

	// UnreadDefault names a variable that archc has set, and for which the project would have computed a list.
	UnreadDefault string

	// Retry is the plan to run if this one fails.
	Retry *Plan
	// WithoutDefault is the plan to run if the line fails for an architecture of its own that is only a default.
	WithoutDefault *Plan

	input       Input
	requests    nvcc.Requests
	host        archdb.Arch
	onlyAssumed []archdb.Arch
}

// Host is the architecture whose kernels and variables the host side defines and registers.
func (p *Plan) Host() archdb.Arch { return p.host }

// ReplacesNative reports whether the targets take the place of an -arch=native that found no GPU.
func (p *Plan) ReplacesNative() bool { return p.requests.Native && len(p.input.Native) == 0 }

// IsOnlyAssumed reports whether an architecture is built for this machine's GPU, and for no target.
func (p *Plan) IsOnlyAssumed(a archdb.Arch) bool { return slices.Contains(p.onlyAssumed, a) }

// Place says where one of the line's sources lies.
func (p *Plan) Place(source string) policy.Place { return p.input.Places.Of(p.Asked, source) }

// RuleFor returns a rule that matches one of the line's sources, and does nothing yet.
func (p *Plan) RuleFor(source string) policy.Rule { return p.input.Policy.RuleFor(p.Place(source)) }

// Replan plans the same line again, after a change to its input.
func (p *Plan) Replan(change func(*Input)) (*Plan, error) {
	in := p.input
	change(&in)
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
	added := nvcc.Images(p.Gencodes(Added))
	isLinkAsAsked := len(p.Line.Sources()) == 0 && len(added) == 0
	if p.Unchanged != "" || isLinkAsAsked {
		return nil
	}
	if p.Line.DeviceLinks() {
		added = nil
	}
	return slices.DeleteFunc(nvcc.Images(p.Gencodes(Kept, Added)), func(c archdb.Code) bool {
		return c.Kind != archdb.SASS && !slices.Contains(added, c)
	})
}

// LineFor returns the line as it would be with exactly these images.
func (p *Plan) LineFor(gencodes []nvcc.Gencode) *nvcc.Line {
	line := p.Asked.Replace(func(o nvcc.Option) ([]string, bool) { return nil, p.requests.IsArchitecture(o) })
	if line.CompilesToLTO() {
		// nvcc refuses -dlto beside -gencode. Its two effects are lto_NN images and relocatable code.
		line = line.Without(nvcc.LinkTimeOpt)
		if !line.Has(nvcc.DeviceC) {
			line = line.Without(nvcc.Relocatable).With("-rdc=true")
		}
	}
	return p.addGencodes(line, gencodes)
}

// addGencodes puts gencodes before a line's flags, but those of the host side's architecture after them: nvcc takes
// the last architecture that a line brings up for the host side.
func (p *Plan) addGencodes(line *nvcc.Line, gencodes []nvcc.Gencode) *nvcc.Line {
	others := list.Filter(gencodes, func(g nvcc.Gencode) bool { return g.Virtual != p.host })
	return line.Between(text.Strings(others), text.Strings(madeFrom(p.host, gencodes)))
}
