package rewrite

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/policy"
)

// draft is a plan in the making.
type draft struct {
	Input
	plan     *Plan
	targets  []archdb.Target // those that no rule exempts, from old to new
	asked    []nvcc.Request  // what the line would hold without archc
	own      []nvcc.Gencode  // of those, what it could have built
	exported []nvcc.Gencode  // on the line only because archc put it in a variable
	origin   origin
	images   []nvcc.Gencode // what will be built
	reasons  map[nvcc.Gencode]string
	lacking  []archdb.Code // what is dropped as impossible
}

func newDraft(in Input) *draft {
	d := &draft{Input: in, reasons: map[nvcc.Gencode]string{}}
	d.plan = &Plan{Asked: in.Line, input: in, requests: in.Line.Requests(in.Toolkit, in.Native)}
	for _, source := range in.Line.Sources() {
		d.plan.Rules = append(d.plan.Rules, in.rulesFor(source)...)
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

	d.origin = originOf(in, d.plan.requests.Images, d.keeps())
	variable, added := d.origin.variable, d.origin.exported
	d.plan.requests.Images = slices.Concat(d.plan.requests.Images, d.origin.ownDefault)
	if d.origin.isUnread && len(in.Line.Sources()) > 0 {
		d.plan.UnreadDefault = variable
		d.plan.Messages = append(d.plan.Messages, fix.Message{
			Text: "the project computes a default for " + variable + " that archc cannot read, so it is built only for the targets",
			Fix:  fix.Advise("set %s to the architectures that it should keep; archc adds the targets", variable),
		})
	}
	for _, r := range d.plan.requests.Images {
		if !slices.Contains(added, r) {
			d.asked = append(d.asked, r)
			d.plan.Own = archdb.SortedCodes(append(d.plan.Own, r.Image()))
		}
		switch {
		case slices.Contains(added, r):
			d.exported = append(d.exported, r.Gencode)
			d.reasons[r.Gencode] = "archc put it in " + variable + ", and this file does not need it"
		case in.Toolkit.Lacks(r.Virtual) || in.Toolkit.Lacks(r.Code.Arch):
			d.lacking = append(d.lacking, r.Code)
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
	d.plan.Messages = append(d.plan.Messages, fix.Message{Text: fmt.Sprintf(format, args...)})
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

// serves reports whether an image of the line's own spares a target SASS for itself.
func (d *draft) serves(image archdb.Code, t archdb.Target) bool {
	runs := image.Kind != archdb.PTX && t.Takes(image.As(archdb.SASS)) == archdb.Yes
	return isFor(image, t) || d.Policy.Add == policy.AddMissing && runs
}

// prune drops the line's own images that no target needs. The PTX that the policy wants comes back later.
func (d *draft) prune() {
	if !d.Policy.Prune || len(d.targets) == 0 {
		return
	}
	d.images = slices.DeleteFunc(d.images, func(g nvcc.Gencode) bool {
		image := g.Image()
		needed := slices.ContainsFunc(d.Policy.Targets, func(t archdb.Target) bool { return d.serves(image, t) })
		if image.Kind == archdb.PTX && image.IsPlain() {
			needed = slices.ContainsFunc(d.plan.Exempt, func(t archdb.Target) bool { return t.Takes(image) == archdb.Yes })
		}
		if !needed {
			d.reasons[g] = "prune is on, and no target needs it"
		}
		return !needed
	})
}
