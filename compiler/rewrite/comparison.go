package rewrite

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
)

// Comparison says whose code shows whether a kernel loses its work on an added architecture. All its architectures
// are virtual ones.
type Comparison struct {
	Added []Addition
	// Own are the architectures that the project chose. If it chose none, the first of Newest that compiles is used.
	Own, Newest []archdb.Arch

	KeepsHollow   bool // a rule accepts kernels that lose their work
	IsRelocatable bool
}

// Addition is an architecture for which the source would not be compiled without archc.
type Addition struct {
	Arch archdb.Arch
	// Hidden is the architecture whose code a GPU of Arch would have run without archc. It is zero if there is none.
	Hidden archdb.Arch `json:",omitzero"`
	// ChangesPlanIfLossy says that taking kernels out of its PTX would not be enough: see Knowledge.Lossy.
	ChangesPlanIfLossy bool
}

// Knowledge is what comparing a source's code has shown of the added architectures.
type Knowledge struct {
	// Hiding would take the place of the line's own code, and do less. Their GPUs get the line's own code.
	Hiding []archdb.Arch
	// Lossy have kernels that will be taken out of their PTX. So they get SASS in the place of LTO, which cannot be
	// edited. And a newer GPU that would prefer their SASS to the line's own PTX gets SASS from that PTX.
	Lossy []archdb.Arch
	// Unusable are not added: they are lossy and their PTX cannot be edited, or no target needs them and they do not
	// compile.
	Unusable []archdb.Arch
}

// ReplanKnowing plans the line again with more knowledge.
func (p *Plan) ReplanKnowing(more Knowledge) (*Plan, error) {
	in := p.input
	in.Hiding = slices.Concat(in.Hiding, more.Hiding)
	in.Lossy = slices.Concat(in.Lossy, more.Lossy)
	in.Unusable = slices.Concat(in.Unusable, more.Unusable)
	return Make(in)
}

func (d *draft) comparison() (c Comparison) {
	if !d.hasSources {
		return c
	}
	c.KeepsHollow = d.plan.Rules.AllowHollow()
	c.IsRelocatable = d.Line.IsRelocatable()
	own := virtualsOf(d.own)
	for _, a := range virtualsOf(d.images) {
		if !slices.Contains(own, a) {
			c.Added = append(c.Added, d.addition(a))
		}
	}
	isUnchosen := func(r nvcc.Request) bool { return r.Spelling == nvcc.Default || d.isCMakesDefault(r) }
	if len(own) > 0 && !list.Every(d.asked, isUnchosen) {
		c.Own = own
		return c
	}
	const hopper, ampere = 90, 80
	newest := slices.Compact([]archdb.Capability{slices.Max(d.Toolkit.Capabilities), hopper, ampere})
	c.Newest = list.Filter(list.Map(newest, archdb.Capability.Plain), d.Toolkit.Builds)
	return c
}

func (d *draft) addition(a archdb.Arch) Addition {
	hasLTO := slices.ContainsFunc(madeFrom(a, d.images), func(g nvcc.Gencode) bool { return g.Code.Kind == archdb.LTO })
	needsOtherImages := hasLTO || len(d.shadowedBy(a)) > 0
	return Addition{
		Arch:               a,
		Hidden:             d.ownCodeOn(a).Virtual,
		ChangesPlanIfLossy: needsOtherImages && !slices.Contains(d.Lossy, a),
	}
}

// ownCodeOn returns the image that a GPU would take without archc: the newest SASS that fits, or else the newest PTX.
// It is the zero value if there is none.
func (d *draft) ownCodeOn(gpu archdb.Arch) nvcc.Gencode {
	own := slices.Clone(d.own)
	for _, code := range d.assumed() {
		if !slices.Contains(d.Unusable, code.Arch) {
			own = append(own, nvcc.Direct(code))
		}
	}
	for _, kind := range []archdb.Kind{archdb.SASS, archdb.PTX} {
		fitting := list.Filter(own, func(g nvcc.Gencode) bool {
			image := linkedImage(g)
			return image.Kind == kind && takes(gpu.Plain().Target(), image)
		})
		if len(fitting) > 0 {
			return slices.MaxFunc(fitting, func(a, b nvcc.Gencode) int {
				return cmp.Or(byArchitecture(a, b), a.Virtual.Compare(b.Virtual))
			})
		}
	}
	return nvcc.Gencode{}
}

// shadowedBy returns the architectures of the line's own PTX whose GPUs would now take an added architecture's SASS.
func (d *draft) shadowedBy(added archdb.Arch) []archdb.Arch {
	return list.Filter(virtualsOf(d.images), func(gpu archdb.Arch) bool {
		return slices.Contains(d.own, ptx(gpu)) && !d.hasSASS(gpu) && takesSASS(gpu.Plain().Target(), added)
	})
}

// addSafely adds an image for a target, or what the Knowledge puts in its place.
func (d *draft) addSafely(code archdb.Code, reason string) {
	switch arch := code.Arch; {
	case slices.Contains(d.Unusable, arch):
	case slices.Contains(d.Hiding, arch):
		d.addOwnCodeAs(code, reason+", from the line's own code, which does more")
	case slices.Contains(d.Lossy, arch) && code.Kind != archdb.PTX:
		d.add(sass(arch), reason)
		for _, newer := range d.shadowedBy(arch) {
			d.add(sass(newer), "or that GPU would take "+arch.String()+", which lacks kernels")
		}
	default:
		d.add(nvcc.Direct(code), reason)
	}
}

// addOwnCodeAs gives a GPU the code that it would have run without archc, as SASS unless the line has some for it.
func (d *draft) addOwnCodeAs(code archdb.Code, reason string) {
	switch own := d.ownCodeOn(code.Arch); {
	case code.Kind != archdb.SASS:
		d.add(nvcc.Direct(own.Virtual.As(code.Kind)), reason)
	case own.Code.Kind != archdb.SASS, !slices.Contains(d.images, own):
		d.add(nvcc.Gencode{Virtual: own.Virtual, Code: code.Plain().As(archdb.SASS)}, reason)
	}
}
