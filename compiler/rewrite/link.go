package rewrite

import (
	"fmt"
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
		if d.lacking == nil {
			return unchanged(d.Line, Because(HostLink).Why), nil
		}
		d.images = append(d.images, d.exported...)
		return d.finish(), nil
	}
	d.prune()
	var doubtful []nvcc.Gencode
	for _, t := range d.targets {
		arch, complete, err := d.linkFor(t)
		g := nvcc.Direct(arch.As(archdb.SASS))
		switch {
		case err != nil:
			return nil, err
		case arch.Capability == 0 || d.has(func(image archdb.Code) bool { return image == g.Code }):
		case complete:
			d.add(g, "for "+t.String())
		default:
			d.add(g, "for "+t.String()+", without the code that rules exempt")
			doubtful = append(doubtful, g)
		}
	}
	for _, code := range d.assumed() {
		if code.Kind == archdb.SASS && d.firstUnserved(d.Objects, code.Arch) < 0 {
			d.add(nvcc.Direct(code), forThisMachine)
		}
	}
	for _, g := range d.exported {
		if g.Code.Kind == archdb.PTX && d.has(func(image archdb.Code) bool { return image.Arch == g.Code.Arch }) {
			d.add(g, "archc put it in the project's variable")
		}
	}
	plan := d.finish()
	if doubtful != nil { // the other objects may call into the exempt ones
		d.images = slices.DeleteFunc(d.images, func(g nvcc.Gencode) bool {
			return slices.ContainsFunc(doubtful, func(h nvcc.Gencode) bool { return g.Virtual == h.Virtual })
		})
		d.warn("the device link fails for %s without the code that a rule exempts, so it leaves that out", text.List(nvcc.Images(doubtful)))
		plan.Retry = d.finish()
	}
	return plan, nil
}

// linkFor chooses the architecture to link for a target, which is zero where there is none to add. It is
// not complete if objects that rules exempt cannot serve it.
func (d *draft) linkFor(t archdb.Target) (arch archdb.Arch, complete bool, err error) {
	required := list.Filter(d.Objects, func(o Object) bool { return d.Policy.Rules.For(o.Source).Allow(t.Arch) })
	code, err := Reach(t, d.Toolkit)
	switch {
	case err != nil && len(required) == 0:
		return arch, false, nil
	case err != nil:
		return arch, false, err
	case code.Kind == archdb.PTX: // the driver will link it
		lacks := func(o Object) bool {
			return !slices.ContainsFunc(o.Codes, func(c archdb.Code) bool { return t.Takes(c) == archdb.Yes })
		}
		if i := slices.IndexFunc(required, lacks); i >= 0 {
			err = d.cannotLink(t, required[i])
		}
		return arch, false, err
	}
	// What the line has comes first. Objects built only for sm_90a serve only a link for sm_90a.
	var candidates []archdb.Arch
	for _, image := range nvcc.Images(d.images) {
		if image.Kind == archdb.SASS && d.serves(image, t) {
			candidates = append(candidates, image.Arch)
		}
	}
	for _, a := range []archdb.Arch{code.Arch, {Capability: code.Capability, Suffix: archdb.Specific}} {
		if first, _ := a.Toolkits(); a == code.Arch || first != 0 && d.Toolkit.Builds(a) {
			candidates = append(candidates, a)
		}
	}
	for _, objects := range [][]Object{d.Objects, required} {
		for _, a := range candidates {
			if len(objects) > 0 && d.firstUnserved(objects, a) < 0 {
				return a, len(objects) == len(d.Objects), nil
			}
		}
	}
	if len(required) == 0 {
		return arch, false, nil
	}
	return arch, false, d.cannotLink(t, required[d.firstUnserved(required, candidates[0])])
}

func (d *draft) firstUnserved(objects []Object, a archdb.Arch) int {
	lto := d.Line.Has(nvcc.LinkTimeOpt)
	return slices.IndexFunc(objects, func(o Object) bool {
		return !slices.ContainsFunc(o.Codes, func(c archdb.Code) bool { return d.Toolkit.Version.Links(c, a) && (lto || c.Kind != archdb.LTO) })
	})
}

// checkObjects holds a line that compiles and also links to the rule for links.
func (d *draft) checkObjects() error {
	for _, t := range d.targets {
		if _, _, err := d.linkFor(t); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) cannotLink(t archdb.Target, o Object) error {
	rule := policy.Rule{Match: policy.PatternFor(o.Source.Path, filepath.Dir(o.Source.Path)), Keep: true}
	advice := fmt.Sprintf("delete it and build it again through archc; or, if %s never calls it, add to the policy", t.Name)
	return fix.Fix{Advice: advice, Rule: rule}.Errorf("%s has no code that can be linked for %s: it holds %s. nvcc would only warn, and lose its kernels",
		text.Printable(o.Name), describe(t), text.List(o.Codes))
}
