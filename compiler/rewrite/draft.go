package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/compiler/nvcc"
)

// draft is a plan in the making.
type draft struct {
	Input
	plan     *Plan
	targets  []archdb.Target // those that no rule exempts, from old to new
	own      []nvcc.Gencode  // what the line asked for and could have built
	exported []nvcc.Gencode  // on the line only because archc put it in a variable
	images   []nvcc.Gencode  // what will be built
	reasons  map[nvcc.Gencode]string
	lacking  []string // what is dropped as impossible
}

func newDraft(in Input) *draft {
	d := &draft{Input: in, reasons: map[nvcc.Gencode]string{}}
	d.plan = &Plan{Asked: in.Line, requests: in.Line.Requests(in.Toolkit, in.Native)}
	for _, source := range in.Line.Sources() {
		d.plan.Rules = append(d.plan.Rules, in.Policy.Rules.For(in.Line.Abs(source))...)
	}
	d.plan.Rules = append(d.plan.Rules, Implied(in.Line)...)
	for _, t := range in.Policy.Targets {
		if d.plan.Rules.Allow(t.Arch) {
			d.targets = append(d.targets, t)
		} else {
			d.plan.Exempt = append(d.plan.Exempt, t)
		}
	}
	slices.SortStableFunc(d.targets, func(a, b archdb.Target) int { return a.Arch.Compare(b.Arch) })

	variable, added := in.Exports.behind(d.plan.requests.Images, d.keeps())
	for _, r := range d.plan.requests.Images {
		switch {
		case slices.Contains(added, r):
			d.exported = append(d.exported, r.Gencode)
			d.reasons[r.Gencode] = "archc put it in " + variable + ", and this file does not need it"
		case in.Toolkit.Lacks(r.Virtual) || in.Toolkit.Lacks(r.Code.Arch):
			d.lacking = append(d.lacking, r.Code.String())
			d.reasons[r.Gencode] = in.Toolkit.String() + " cannot build it"
		case !slices.Contains(d.own, r.Gencode):
			d.own = append(d.own, r.Gencode)
		}
	}
	d.images = slices.Clone(d.own)
	return d
}

func (d *draft) keeps() bool {
	return slices.ContainsFunc(d.plan.Rules, func(r policy.Rule) bool { return r.Keep })
}

func (d *draft) warn(format string, args ...any) {
	d.plan.setMessages(append(d.plan.Messages, fix.Message{Text: fmt.Sprintf(format, args...)}))
}

func (d *draft) add(g nvcc.Gencode, reason string) {
	if !slices.Contains(d.images, g) {
		d.images, d.reasons[g] = append(d.images, g), reason
	}
}

func (d *draft) has(match func(image archdb.Code) bool) bool {
	return slices.ContainsFunc(d.images, func(g nvcc.Gencode) bool { return match(g.Image()) })
}

// isFor reports whether an image was built with the target in mind: it is the target's own architecture,
// or an "a" or "f" image that runs there.
func isFor(image archdb.Code, t archdb.Target) bool {
	return image.Chip() == t.Arch.Chip() || !image.IsPlain() && t.Takes(image.As(archdb.SASS)) == archdb.Yes
}

// prune drops the line's own images that no target needs. The PTX that the policy wants comes back later.
func (d *draft) prune() {
	if !d.Policy.Prune || len(d.targets) == 0 {
		return
	}
	d.images = slices.DeleteFunc(d.images, func(g nvcc.Gencode) bool {
		image := g.Image()
		needed := slices.ContainsFunc(d.Policy.Targets, func(t archdb.Target) bool { return isFor(image, t) })
		if image.Kind == archdb.PTX && image.IsPlain() {
			needed = slices.ContainsFunc(d.plan.Exempt, func(t archdb.Target) bool { return t.Takes(image) == archdb.Yes })
		}
		if !needed {
			d.reasons[g] = "prune is on, and no target needs it"
		}
		return !needed
	})
}

// specialised reports whether every architecture that the line names is an "a" or "f" one.
func (d *draft) specialised() bool {
	r := d.plan.requests
	return len(d.Line.Sources()) > 0 && len(r.Images) > 0 && len(d.exported) == 0 && len(r.Opaque) == 0 && !r.Native &&
		!slices.ContainsFunc(r.Images, func(r nvcc.Request) bool { return r.Image().IsPlain() && r.Spelling != nvcc.Implied })
}

func (d *draft) leaveSpecialised() *Plan {
	p := d.plan
	p.Line, p.Unchanged = d.Line, `every architecture on it is an "a" or "f" one, so its source is taken to need them`
	for _, r := range p.requests.Images {
		p.Choices = append(p.Choices, Choice{r.Gencode, Kept, "the line asks for it"})
	}
	leftOut := list.Filter(d.targets, func(t archdb.Target) bool {
		return !d.has(func(image archdb.Code) bool { return image.Kind != archdb.PTX && isFor(image, t) })
	})
	if len(leftOut) > 0 {
		p.setMessages([]fix.Message{{
			Text: fmt.Sprintf("%s is built only for %s, so these targets are left out: %s",
				text.Printable(strings.Join(d.Line.Sources(), ", ")), text.List(nvcc.Images(p.Gencodes(Kept))), text.List(leftOut)),
			Fix: fix.Advise("if they never call it, say so with a [[rule]] that matches it and has keep = true"),
		}})
	}
	return p
}

// finish turns the images into choices and a line, which changes no more of the original than it must.
func (d *draft) finish() *Plan {
	p := *d.plan
	respell := p.requests.Native
	var fresh []nvcc.Gencode
	for _, r := range p.requests.Images {
		choice := Choice{r.Gencode, Kept, "the line asks for it"}
		switch {
		case slices.ContainsFunc(p.Choices, func(c Choice) bool { return c.Gencode == r.Gencode }):
			continue
		case !slices.Contains(d.images, r.Gencode):
			choice.Action, choice.Reason, respell = Dropped, d.reasons[r.Gencode], true
		case !slices.Contains(d.own, r.Gencode):
			choice.Action, choice.Reason = Added, d.reasons[r.Gencode]
		case r.Spelling == nvcc.Default:
			choice.Reason = "nvcc's default, as the line names no architecture"
		}
		p.Choices = append(p.Choices, choice)
	}
	for _, g := range d.images {
		if !slices.ContainsFunc(p.Choices, func(c Choice) bool { return c.Gencode == g }) {
			p.Choices, fresh = append(p.Choices, Choice{g, Added, d.reasons[g]}), append(fresh, g)
		}
	}
	// A first -gencode turns the default off, and cannot stand beside -dlto on a compile.
	implicit := !d.Line.Has(nvcc.Architecture, nvcc.GenerateCode) || d.Line.Has(nvcc.LinkTimeOpt) && len(d.Line.Sources()) > 0
	p.Line = d.Line.With(text.Strings(fresh)...)
	if respell || implicit && len(fresh) > 0 {
		p.Line = p.For(p.Gencodes(Kept, Added))
	}
	// nvcc warns of architectures that later toolkits drop; the user did not ask for these.
	deprecated := func(g nvcc.Gencode) bool { return g.Virtual.Info().Last != 0 && g.Virtual.Info().Renamed == 0 }
	if slices.ContainsFunc(p.Gencodes(Added), deprecated) && !p.Line.Has(nvcc.NoDeprecated) {
		p.Line = p.Line.With("-" + string(nvcc.NoDeprecated))
	}
	var impossible []string
	if d.lacking != nil {
		impossible = append(impossible, fmt.Sprintf("%s, which %s cannot build", strings.Join(slices.Compact(d.lacking), ", "), d.Toolkit))
	}
	if p.requests.Native && len(d.Native) == 0 {
		impossible = append(impossible, "-arch=native, as no GPU is visible")
	}
	if impossible != nil {
		p.setMessages(append([]fix.Message{{Text: "dropped " + strings.Join(impossible, ", and ")}}, p.Messages...))
	}
	return &p
}
