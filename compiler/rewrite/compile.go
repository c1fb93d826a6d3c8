package rewrite

import (
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
	"archc/internal/policy"
)

// goal is a target with the best image that the toolkit can make of this source for it.
type goal struct {
	target archdb.Target
	best   archdb.Code
}

// compile plans a line with sources.
func (d *draft) compile() (*Plan, error) {
	goals, err := d.goals()
	if err != nil {
		return nil, err
	}
	kinds := d.kindsToAdd()
	d.prune()
	d.addForTargets(goals, kinds)
	d.addForJIT(goals)
	d.addAssumed(kinds)
	d.addListedPTX()
	d.addFallbackPTX(goals)
	for _, t := range d.targets { // the line may also link objects
		if _, _, err := d.linkFor(t); err != nil {
			return nil, err
		}
	}
	if len(d.images) == 0 && len(d.plan.requests.Opaque) == 0 {
		return d.lastResort(kinds[0]), nil
	}
	d.checkPrunedHost()
	return d.finish(), nil
}

func (d *draft) goals() (goals []goal, err error) {
	for _, t := range d.targets {
		best, err := BestImage(t, d.Toolkit)
		if err != nil {
			return nil, err
		}
		d.warnIfTooOld(t, best)
		if best.Kind == archdb.SASS && slices.Contains(d.NeedsSpecific, best.Capability) {
			best.Suffix = archdb.Specific
		}
		goals = append(goals, goal{t, best})
	}
	return goals, nil
}

// kindsToAdd says what a target gets. An LTO compile gets LTO, and SASS too if the line has both, since its
// link may then run without -dlto.
func (d *draft) kindsToAdd() []archdb.Kind {
	asked := list.Map(d.plan.requests.Images, func(r nvcc.Request) archdb.Kind { return r.Code.Kind })
	switch {
	case d.Line.Has(nvcc.LinkTimeOpt):
	case !slices.Contains(asked, archdb.LTO):
		return []archdb.Kind{archdb.SASS}
	case slices.Contains(asked, archdb.SASS):
		return []archdb.Kind{archdb.SASS, archdb.LTO}
	}
	return []archdb.Kind{archdb.LTO}
}

// addForTargets gives each target its best SASS, or LTO for the same architecture.
func (d *draft) addForTargets(goals []goal, kinds []archdb.Kind) {
	own := nvcc.Images(d.images)
	// "f" goes first: nvcc refuses it beside plain SASS of the same number, and it serves both.
	families := list.Filter(goals, func(g goal) bool { return g.best.Suffix == archdb.Family })
	others := list.Filter(goals, func(g goal) bool { return g.best.Suffix != archdb.Family })
	for _, g := range append(families, others...) {
		for _, kind := range kinds {
			wanted := g.best.As(kind)
			if g.best.Kind == archdb.SASS && !d.hasOrClashesWith(wanted) && !d.isServed(g.target, kind, own) {
				d.addSafely(wanted, "for "+g.target.String())
			}
		}
	}
}

// hasOrClashesWith reports whether an image will be built already, or else its plain or "f" form, which nvcc will
// not mix with it.
func (d *draft) hasOrClashesWith(wanted archdb.Code) bool {
	return d.has(func(image archdb.Code) bool {
		isAsSpecific := (image.Suffix == archdb.Specific) == (wanted.Suffix == archdb.Specific)
		return image.Kind == wanted.Kind && image.Capability == wanted.Capability && isAsSpecific
	})
}

// isServed reports whether the line's own images of a kind will do for a target. None does for an "a" target.
func (d *draft) isServed(t archdb.Target, kind archdb.Kind, own []archdb.Code) bool {
	return t.Arch.Suffix != archdb.Specific &&
		slices.ContainsFunc(own, func(image archdb.Code) bool { return image.Kind == kind && d.serves(image, t) })
}

// addForJIT gives PTX to the targets that the toolkit has no SASS for.
func (d *draft) addForJIT(goals []goal) {
	for _, g := range goals {
		isUsablePTX := func(image archdb.Code) bool { return image.Kind == archdb.PTX && takes(g.target, image) }
		if slices.Contains(d.plan.JIT, g.target.Arch.Capability) && !d.has(isUsablePTX) {
			d.addSafely(g.best.As(archdb.PTX), "PTX for "+g.target.String()+", which the toolkit is too old for")
		}
	}
}

const forThisMachine = "the project would have built it for this machine's GPU"

// addAssumed keeps this machine's GPUs, which the project would have built for had archc not set its variable.
func (d *draft) addAssumed(kinds []archdb.Kind) {
	forTargets := virtualsOf(d.images)
	for _, code := range d.assumed() {
		if !slices.Contains(forTargets, code.Arch) {
			d.plan.onlyAssumed = append(d.plan.onlyAssumed, code.Arch)
		}
		switch {
		case code.Kind == archdb.SASS:
			for _, kind := range kinds {
				d.addSafely(code.As(kind), forThisMachine)
			}
		case code.Kind == archdb.PTX && d.Policy.PTX.Mode != policy.None:
			d.addSafely(code, forThisMachine)
		}
	}
}

// assumed returns the images for this machine's GPUs, but for those that a rule leaves out.
func (d *draft) assumed() []archdb.Code {
	return list.Filter(d.origin.assumed, func(code archdb.Code) bool {
		return d.plan.Rules.Allow(code.Arch) && !slices.Contains(d.NeedsSpecific, code.Capability)
	})
}

// addListedPTX adds the PTX that the policy names.
func (d *draft) addListedPTX() {
	for _, arch := range d.Policy.PTX.List {
		switch code := arch.As(archdb.PTX); {
		case !d.plan.Rules.Allow(arch):
		case arch.IsPlain() && slices.Contains(d.NeedsSpecific, arch.Capability): // it would not compile
		case d.Toolkit.Builds(arch):
			d.addSafely(code, "the policy's ptx lists it")
		default:
			d.warn("the policy's ptx lists %s, which %s cannot build", code, d.Toolkit)
		}
	}
}

// fallbackDirections turn "higher" into "further the way that the policy's ptx asks for".
var fallbackDirections = map[policy.FallbackMode]int{policy.Highest: 1, policy.Lowest: -1}

// addFallbackPTX adds the PTX of the highest or the lowest target, which lets newer GPUs run the code.
func (d *draft) addFallbackPTX(goals []goal) {
	var plain []nvcc.Gencode // the newest plain SASS or LTO of each target
	for _, g := range goals {
		if images := d.plainImagesFor(g); len(images) > 0 {
			plain = append(plain, slices.MaxFunc(images, byArchitecture))
		}
	}
	mode := d.Policy.PTX.Mode
	direction := fallbackDirections[mode]
	if len(plain) == 0 || direction == 0 {
		return
	}
	further := func(a, b archdb.Arch) int { return direction * int(a.Chip()-b.Chip()) }
	from := slices.MaxFunc(plain, func(a, b nvcc.Gencode) int { return further(a.Code.Arch, b.Code.Arch) }).Virtual
	goesAsFar := func(image archdb.Code) bool {
		return image.Kind == archdb.PTX && image.IsPlain() && further(image.Arch, from) >= 0
	}
	if !d.has(goesAsFar) {
		d.add(ptx(from), "PTX fallback, from the "+string(mode)+" target")
	}
}

// plainImagesFor returns the plain SASS and LTO that a target gets: its best, and under add = "missing" any of the
// line's own that runs there.
func (d *draft) plainImagesFor(goal goal) []nvcc.Gencode {
	takesOwn := d.Policy.Add == policy.AddMissing || slices.Contains(d.Hiding, goal.best.Arch)
	return list.Filter(d.images, func(g nvcc.Gencode) bool {
		image := g.Image()
		if goal.best.Kind != archdb.SASS || image.Kind == archdb.PTX || !image.IsPlain() {
			return false
		}
		isOwnThatRuns := takesOwn && takesSASS(goal.target, image.Arch)
		return image.Capability == goal.best.Capability || isOwnThatRuns
	})
}

// checkPrunedHost notes that prune has dropped the architecture of the host side, or keeps its PTX if the source
// needs it.
func (d *draft) checkPrunedHost() {
	host := nvcc.HostOf(d.asked)
	switch {
	case len(madeFrom(host, d.own)) == 0, d.compilesFor(host): // it was not pruned
	case d.NeedsOwnHost:
		d.add(ptx(host), "the host code needs the kernels that only this architecture declares")
	default:
		d.plan.PrunedHost = host
	}
}

// lastResort plans a source that rules leave with no architecture, though it still has to compile: for the
// oldest architecture that they allow, else for nvcc's default, else for the newest that archc exported.
func (d *draft) lastResort(kind archdb.Kind) *Plan {
	planFor := func(arch archdb.Arch, reason string) *Plan {
		d.images = nil
		d.add(nvcc.Direct(arch.As(kind)), reason)
		d.add(ptx(arch.Plain()), reason)
		plan := d.finish()
		plan.Comparison = Comparison{} // no target takes this code
		return plan
	}
	if len(d.Unusable) > 0 {
		newest := slices.Max(d.Toolkit.Capabilities).Plain()
		return planFor(newest, "the newest architecture, as kernels lose their work on the targets")
	}
	for _, cc := range d.Toolkit.Capabilities {
		if d.plan.Rules.Allow(cc.Plain()) {
			return planFor(cc.Plain(), "the oldest architecture that the rules allow, as they leave no target")
		}
	}
	plan := planFor(d.Toolkit.Default(), "nvcc's default, as a rule leaves nothing else")
	if len(d.exported) > 0 {
		plan.Retry = planFor(newestVirtual(d.exported), "the source does not compile for nvcc's default")
	}
	return plan
}
