package rewrite

import (
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
	"archc/internal/policy"
)

// compile plans a line with sources.
func (d *draft) compile() (*Plan, error) {
	kinds := d.kinds()
	d.prune()
	asked := slices.Clone(d.images)
	reached := make([]archdb.Code, len(d.targets))
	for i, t := range d.targets {
		var err error
		if reached[i], err = d.reach(t); err != nil {
			return nil, err
		}
		if slices.Contains(d.NeedsSpecific, reached[i].Capability) && reached[i].Kind == archdb.SASS {
			reached[i].Suffix = archdb.Specific
		}
	}
	// "f" goes first: nvcc refuses it beside plain SASS of the same number, and it serves both.
	for _, family := range []bool{true, false} {
		for i, t := range d.targets {
			if code := reached[i]; code.Kind == archdb.SASS && (code.Suffix == archdb.Family) == family {
				d.addFor(t, code.Arch, kinds, asked)
			}
		}
	}
	for i, t := range d.targets {
		takes := func(image archdb.Code) bool { return image.Kind == archdb.PTX && t.Takes(image) == archdb.Yes }
		if slices.Contains(d.plan.JIT, t.Arch.Capability) && !d.has(takes) {
			d.addSafely(reached[i].As(archdb.PTX), "PTX for "+t.String()+", which the toolkit is too old for")
		}
	}
	d.addAssumed(kinds)
	d.addFallback(reached)
	if err := d.checkObjects(); err != nil {
		return nil, err
	}
	if len(d.images) == 0 && len(d.plan.requests.Opaque) == 0 {
		return d.lastResort(kinds[0]), nil
	}
	d.mindPrunedHost()
	return d.finish(), nil
}

// mindPrunedHost notes that prune has dropped the architecture of the host side, or keeps its PTX if the source needs it.
func (d *draft) mindPrunedHost() {
	own := nvcc.HostOf(d.asked)
	couldBuild := slices.ContainsFunc(d.own, func(g nvcc.Gencode) bool { return g.Virtual == own })
	switch {
	case !couldBuild || d.builds(own):
	case d.NeedsOwnHost:
		d.add(nvcc.Direct(own.As(archdb.PTX)), "the host code needs the kernels that only this architecture declares")
	default:
		d.plan.PrunedHost = own
	}
}

// kinds says what to add for a target. An LTO compile gets LTO, and SASS too if the line has both, since its
// link may then run without -dlto.
func (d *draft) kinds() []archdb.Kind {
	var kinds []archdb.Kind
	for _, kind := range []archdb.Kind{archdb.SASS, archdb.LTO} {
		if slices.ContainsFunc(d.plan.requests.Images, func(r nvcc.Request) bool { return r.Code.Kind == kind }) {
			kinds = append(kinds, kind)
		}
	}
	switch {
	case d.Line.Has(nvcc.LinkTimeOpt):
		return []archdb.Kind{archdb.LTO}
	case kinds == nil:
		return []archdb.Kind{archdb.SASS}
	}
	return kinds
}

func (d *draft) addFor(t archdb.Target, arch archdb.Arch, kinds []archdb.Kind, asked []nvcc.Gencode) {
	for _, kind := range kinds {
		present := d.has(func(image archdb.Code) bool { // also the other of the two that nvcc will not mix
			return image.Kind == kind && image.Capability == arch.Capability && (image.Suffix == archdb.Specific) == (arch.Suffix == archdb.Specific)
		})
		served := t.Arch.Suffix != archdb.Specific && slices.ContainsFunc(asked, func(g nvcc.Gencode) bool {
			return g.Image().Kind == kind && d.serves(g.Image(), t)
		})
		if !present && !served {
			d.addSafely(arch.As(kind), "for "+t.String())
		}
	}
}

// addAssumed keeps this machine's GPUs, which the project would have built for had archc not set its variable.
func (d *draft) addAssumed(kinds []archdb.Kind) {
	forTargets := virtualsOf(d.images)
	for _, code := range d.assumed() {
		if !slices.Contains(forTargets, code.Arch) {
			d.plan.onlyAssumed = append(d.plan.onlyAssumed, code.Arch)
		}
		if code.Kind == archdb.PTX && d.Policy.PTX.Mode != policy.None {
			d.addSafely(code, forThisMachine)
		}
		for _, kind := range kinds {
			if code.Kind == archdb.SASS {
				d.addSafely(code.As(kind), forThisMachine)
			}
		}
	}
}

const forThisMachine = "the project would have built it for this machine's GPU"

// assumed returns the images for this machine's GPUs, but for those that a rule leaves out.
func (d *draft) assumed() []archdb.Code {
	return list.Filter(d.origin.assumed, func(code archdb.Code) bool {
		return d.plan.Rules.Allow(code.Arch) && !slices.Contains(d.NeedsSpecific, code.Capability)
	})
}

// addFallback adds the PTX that lets GPUs newer than every target run the code.
func (d *draft) addFallback(reached []archdb.Code) {
	want := d.Policy.PTX
	for _, arch := range want.List {
		switch {
		case !d.plan.Rules.Allow(arch), arch.IsPlain() && slices.Contains(d.NeedsSpecific, arch.Capability):
		case d.Toolkit.Builds(arch):
			d.addSafely(arch.As(archdb.PTX), "the policy's ptx lists it")
		default:
			d.warn("the policy's ptx lists %s, which %s cannot build", arch.As(archdb.PTX), d.Toolkit)
		}
	}
	// The plain SASS of each target, from old to new.
	var plain []nvcc.Gencode
	for i, code := range reached {
		if g, ok := d.plainFor(d.targets[i], code); ok {
			plain = append(plain, g)
		}
	}
	if len(plain) == 0 || want.Mode != policy.Highest && want.Mode != policy.Lowest {
		return
	}
	direction := 1
	if want.Mode == policy.Lowest {
		direction = -1
	}
	further := func(a, b archdb.Arch) int { return direction * int(a.Chip()-b.Chip()) }
	from := slices.MaxFunc(plain, func(a, b nvcc.Gencode) int { return further(a.Code.Arch, b.Code.Arch) }).Virtual
	if !d.has(func(image archdb.Code) bool {
		return image.Kind == archdb.PTX && image.IsPlain() && further(image.Arch, from) >= 0
	}) {
		d.add(nvcc.Direct(from.As(archdb.PTX)), "PTX fallback, from the "+string(want.Mode)+" target")
	}
}

// plainFor returns the plain SASS or LTO that a target gets: that which it reached, or under add = "missing" the
// newest of the line's own that serves it.
func (d *draft) plainFor(t archdb.Target, reached archdb.Code) (nvcc.Gencode, bool) {
	candidates := list.Filter(d.images, func(g nvcc.Gencode) bool {
		image := g.Image()
		takesOwn := d.Policy.Add == policy.AddMissing || slices.Contains(d.Hiding, reached.Arch)
		stands := image.Arch == reached.Plain() || takesOwn && image.IsPlain() && t.Takes(image.As(archdb.SASS)) == archdb.Yes
		return reached.Kind == archdb.SASS && image.Kind != archdb.PTX && stands
	})
	if candidates == nil {
		return nvcc.Gencode{}, false
	}
	return slices.MaxFunc(candidates, func(a, b nvcc.Gencode) int { return a.Code.Arch.Compare(b.Code.Arch) }), true
}

// lastResort plans a source that rules leave with no architecture, though it still has to compile: for the
// oldest architecture that they allow, else for nvcc's default, else for the newest that archc exported.
func (d *draft) lastResort(kind archdb.Kind) *Plan {
	with := func(arch archdb.Arch, reason string) *Plan {
		d.images = nil
		d.add(nvcc.Direct(arch.As(kind)), reason)
		d.add(nvcc.Direct(arch.Plain().As(archdb.PTX)), reason)
		plan := d.finish()
		plan.Comparison = Comparison{} // no target takes this code
		return plan
	}
	if len(d.Unusable) > 0 {
		return with(slices.Max(d.Toolkit.Capabilities).Plain(), "the newest architecture, as kernels lose their work on the targets")
	}
	for _, cc := range d.Toolkit.Capabilities {
		if d.plan.Rules.Allow(cc.Plain()) {
			return with(cc.Plain(), "the oldest architecture that the rules allow, as they leave no target")
		}
	}
	plan := with(d.Toolkit.Default(), "nvcc's default, as a rule leaves nothing else")
	if len(d.exported) > 0 {
		newest := slices.MaxFunc(d.exported, func(a, b nvcc.Gencode) int { return a.Virtual.Compare(b.Virtual) })
		plan.Retry = with(newest.Virtual, "the source does not compile for nvcc's default")
	}
	return plan
}
