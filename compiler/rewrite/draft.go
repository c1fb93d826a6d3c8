package rewrite

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/policy"
)

// draft is a plan in the making. It starts with the line's own images; compile or link adds and drops some, and
// finish turns them into a Plan.
type draft struct {
	Input
	plan       *Plan
	hasSources bool
	targets    []archdb.Target // the targets that no rule exempts, from old to new
	origin     origin

	asked    []nvcc.Request // what the line would ask for without archc
	own      []nvcc.Gencode // the part of asked that the toolkit can build
	lacking  []archdb.Code  // the part of asked that it cannot
	exported []nvcc.Gencode // on the line only because archc put it in a variable

	images  []nvcc.Gencode          // what will be built
	reasons map[nvcc.Gencode]string // why each image is added or dropped
}

func newDraft(in Input) *draft {
	sources := in.Line.Sources()
	p := &Plan{Asked: in.Line, input: in, requests: in.Line.Requests(in.Toolkit, in.Native)}
	d := &draft{Input: in, plan: p, hasSources: len(sources) > 0, reasons: map[nvcc.Gencode]string{}}

	for _, source := range sources {
		p.Rules = append(p.Rules, in.rulesFor(source)...)
	}
	p.Rules = append(p.Rules, ImpliedRules(in.Line)...)
	for _, t := range in.Policy.Targets {
		if p.Rules.Allow(t.Arch) {
			d.targets = append(d.targets, t)
		} else {
			p.Exempt = append(p.Exempt, t)
		}
	}
	slices.SortStableFunc(d.targets, func(a, b archdb.Target) int { return a.Arch.Compare(b.Arch) })

	hasKeepRule := slices.ContainsFunc(p.Rules, func(r policy.Rule) bool { return r.Keep })
	d.origin = originOf(in, p.requests.Images, hasKeepRule)
	if variable := d.origin.variable; d.origin.hasUnreadDefault && d.hasSources {
		p.UnreadDefault = variable
		d.warnWithFix(fix.Advise("set %s to the architectures that it should keep; archc adds the targets", variable),
			"the project computes a default for %s that archc cannot read, so it is built only for the targets",
			variable)
	}

	p.requests.Images = slices.Concat(p.requests.Images, d.origin.ownDefault)
	for _, r := range p.requests.Images {
		d.classify(r)
	}
	p.Own = archdb.SortedCodes(p.Own)
	d.images = slices.Clone(d.own)
	return d
}

// classify files one of the line's requests as exported, lacking or own.
func (d *draft) classify(r nvcc.Request) {
	g := r.Gencode
	if slices.Contains(d.origin.exported, r) {
		d.exported = append(d.exported, g)
		d.reasons[g] = "archc put it in " + d.origin.variable + ", and this file does not need it"
		return
	}
	d.asked = append(d.asked, r)
	d.plan.Own = append(d.plan.Own, g.Image())
	switch {
	case d.Toolkit.Lacks(g.Virtual), d.Toolkit.Lacks(g.Code.Arch):
		d.lacking = append(d.lacking, g.Code)
		d.reasons[g] = d.Toolkit.String() + " cannot build it"
	case !slices.Contains(d.own, g):
		d.own = append(d.own, g)
	}
}

func (d *draft) warn(format string, args ...any) { d.warnWithFix(fix.Fix{}, format, args...) }

func (d *draft) warnWithFix(f fix.Fix, format string, args ...any) {
	d.plan.Warnings = append(d.plan.Warnings, fix.Problem{Text: fmt.Sprintf(format, args...), Fix: f})
}

func (d *draft) add(g nvcc.Gencode, reason string) {
	if !slices.Contains(d.images, g) {
		d.images = append(d.images, g)
		d.reasons[g] = reason
	}
}

// has reports whether any image that will be built matches.
func (d *draft) has(match func(image archdb.Code) bool) bool {
	return slices.ContainsFunc(d.images, func(g nvcc.Gencode) bool { return match(g.Image()) })
}

// hasSASS reports whether an architecture's SASS will be built, from whichever virtual architecture.
func (d *draft) hasSASS(a archdb.Arch) bool {
	return slices.Contains(nvcc.Images(d.images), a.As(archdb.SASS))
}

// compilesFor reports whether any image will be made from a virtual architecture.
func (d *draft) compilesFor(virtual archdb.Arch) bool { return len(madeFrom(virtual, d.images)) > 0 }

// serves reports whether an image of the line's own spares a target SASS for itself.
func (d *draft) serves(image archdb.Code, t archdb.Target) bool {
	if isFor(image, t) {
		return true
	}
	return d.Policy.Add == policy.AddMissing && image.Kind != archdb.PTX && takesSASS(t, image.Arch)
}

// prune drops the line's own images that no target needs. The PTX that the policy wants comes back later.
func (d *draft) prune() {
	if !d.Policy.Prune || len(d.targets) == 0 {
		return
	}
	d.images = nil
	for _, g := range d.own {
		if d.isNeeded(g.Image()) {
			d.images = append(d.images, g)
		} else {
			d.reasons[g] = "prune is on, and no target needs it"
		}
	}
}

// isNeeded reports whether prune keeps an image. Plain PTX stays only for an exempt target, which gets nothing added.
func (d *draft) isNeeded(image archdb.Code) bool {
	if image.Kind == archdb.PTX && image.IsPlain() {
		return slices.ContainsFunc(d.plan.Exempt, func(t archdb.Target) bool { return takes(t, image) })
	}
	return slices.ContainsFunc(d.Policy.Targets, func(t archdb.Target) bool { return d.serves(image, t) })
}
