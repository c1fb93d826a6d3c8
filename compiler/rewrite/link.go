package rewrite

import (
	"path/filepath"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
)

// link plans a line that only links.
func (d *draft) link() (*Plan, error) {
	if len(d.Objects) == 0 {
		if len(d.lacking) == 0 {
			return unchanged(d.Line, ReasonHostLink), nil
		}
		d.images = append(d.images, d.exported...)
		return d.finish(), nil
	}
	d.prune()
	var partial []nvcc.Gencode // linked without the objects that rules exempt
	for _, t := range d.targets {
		switch arch, isComplete, err := d.linkFor(t); {
		case err != nil:
			return nil, err
		case arch.Capability == 0, d.hasSASS(arch):
		case isComplete:
			d.add(sass(arch), "for "+t.String())
		default:
			d.add(sass(arch), "for "+t.String()+", without the code that rules exempt")
			partial = append(partial, sass(arch))
		}
	}
	d.keepExportedInLink()
	plan := d.finish()
	if len(partial) > 0 { // the other objects may call into the exempt ones
		d.images = list.Filter(d.images, func(g nvcc.Gencode) bool { return len(madeFrom(g.Virtual, partial)) == 0 })
		d.warn("the device link fails for %s without the code that a rule exempts, so it leaves that out",
			text.List(nvcc.Images(partial)))
		plan.Retry = d.finish()
	}
	return plan, nil
}

// keepExportedInLink keeps what archc put into a variable: SASS for this machine's GPUs if the objects can serve them,
// and PTX for an architecture that is linked anyway.
func (d *draft) keepExportedInLink() {
	for _, code := range d.assumed() {
		if code.Kind == archdb.SASS && len(d.unlinkable(d.Objects, code.Arch)) == 0 {
			d.add(sass(code.Arch), forThisMachine)
		}
	}
	for _, g := range d.exported {
		if g.Code.Kind == archdb.PTX && d.has(func(image archdb.Code) bool { return image.Arch == g.Code.Arch }) {
			d.add(g, "archc put it in the project's variable")
		}
	}
}

// linkFor chooses the architecture to link for a target, which is zero where there is none to add. The link is
// not complete if objects that rules exempt cannot serve it.
func (d *draft) linkFor(t archdb.Target) (arch archdb.Arch, isComplete bool, err error) {
	required := list.Filter(d.Objects, func(o Object) bool { return d.Policy.Rules.For(o.Source).Allow(t.Arch) })
	best, err := BestImage(t, d.Toolkit)
	switch {
	case err != nil && len(required) == 0:
		return arch, false, nil
	case err != nil:
		return arch, false, err
	case best.Kind == archdb.PTX: // the driver will link it
		return arch, false, refuseLink(t, objectsWithout(required, func(c archdb.Code) bool { return takes(t, c) }))
	}
	candidates := d.linkCandidates(t, best.Arch)
	for _, objects := range [][]Object{d.Objects, required} {
		for _, a := range candidates {
			if len(objects) > 0 && len(d.unlinkable(objects, a)) == 0 {
				return a, len(objects) == len(d.Objects), nil
			}
		}
	}
	return arch, false, refuseLink(t, d.unlinkable(required, candidates[0]))
}

// linkCandidates lists the architectures whose link would serve a target. What the line has comes first.
func (d *draft) linkCandidates(t archdb.Target, best archdb.Arch) (candidates []archdb.Arch) {
	for _, image := range nvcc.Images(d.images) {
		if image.Kind == archdb.SASS && d.serves(image, t) {
			candidates = append(candidates, image.Arch)
		}
	}
	candidates = append(candidates, best)
	// Objects built only for sm_90a serve only a link for sm_90a.
	specific := archdb.Arch{Capability: best.Capability, Suffix: archdb.Specific}
	if first, _ := specific.Toolkits(); first != 0 && d.Toolkit.Builds(specific) {
		candidates = append(candidates, specific)
	}
	return candidates
}

// unlinkable returns the objects from which a link for an architecture could take no code.
func (d *draft) unlinkable(objects []Object, a archdb.Arch) []Object {
	readsLTO := d.Line.Has(nvcc.LinkTimeOpt)
	return objectsWithout(objects, func(c archdb.Code) bool {
		isRead := readsLTO || c.Kind != archdb.LTO
		return isRead && d.Toolkit.Version.Links(c, a)
	})
}

func objectsWithout(objects []Object, isUsable func(archdb.Code) bool) []Object {
	return list.Filter(objects, func(o Object) bool { return !slices.ContainsFunc(o.Codes, isUsable) })
}

// refuseLink returns an error for the first of the objects that have no code for a target, or nil if there are none.
func refuseLink(t archdb.Target, unusable []Object) error {
	if len(unusable) == 0 {
		return nil
	}
	o := unusable[0]
	f := fix.Advise("delete it and build it again through archc; or, if %s never calls it, add to the policy", t.Name)
	f.Rule = policy.Rule{Match: policy.PatternFor(o.Source.Path, filepath.Dir(o.Source.Path)), Keep: true}
	return f.Errorf("%s has no code that can be linked for %s: it holds %s. nvcc would only warn, and lose its kernels",
		text.Printable(o.Name), describe(t), text.List(o.Codes))
}
