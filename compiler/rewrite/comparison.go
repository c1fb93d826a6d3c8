package rewrite

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
)

// Comparison says whose code shows whether a kernel loses its work on an added architecture. All are virtual ones.
type Comparison struct {
	Added []Addition
	// Own are the architectures that the project chose. Without any, the first of Newest that compiles stands for them.
	Own, Newest []archdb.Arch

	KeepsHollow   bool // a rule accepts kernels that lose their work
	IsRelocatable bool
}

// Addition is an architecture for which the source would not be compiled without archc.
type Addition struct {
	Arch archdb.Arch
	// Hidden is the architecture whose code that GPU would have run without archc, or zero if it would have failed.
	Hidden archdb.Arch `json:",omitzero"`
	// ChangesPlanIfLossy says that taking kernels out of its PTX would not be enough: see Knowledge.Lossy.
	ChangesPlanIfLossy bool
}

// Knowledge is what comparing a source's code has shown of the added architectures.
type Knowledge struct {
	// Hiding would take the place of the line's own code, and do less. Their GPUs get that code.
	Hiding []archdb.Arch
	// Lossy have kernels that will be taken out of their PTX. So they get SASS in the place of LTO, which cannot be
	// edited. And a newer GPU that would prefer their SASS to the line's own PTX gets SASS from that PTX.
	Lossy []archdb.Arch
	// Unusable are not added: they are lossy and their PTX cannot be edited, or no target needs them and they do not compile.
	Unusable []archdb.Arch
}

// Knowing plans the line again with more knowledge.
func (p *Plan) Knowing(more Knowledge) (*Plan, error) {
	return p.With(func(in *Input) {
		in.Hiding = slices.Concat(in.Hiding, more.Hiding)
		in.Lossy = slices.Concat(in.Lossy, more.Lossy)
		in.Unusable = slices.Concat(in.Unusable, more.Unusable)
	})
}

// AsItIs is the plan for a line that has been planned before, by another process.
func AsItIs(line *nvcc.Line, toolkit nvcc.Toolkit, c Comparison) *Plan {
	return &Plan{Asked: line, Line: line, Comparison: c, requests: line.Requests(toolkit, nil)}
}

// ForLoose is the plan for a line that stops at PTX or a cubin, which stays as it is. Its architecture counts as added if archc put
// that into a variable.
func ForLoose(in Input) *Plan {
	d := newDraft(in)
	if d.images = d.exported; len(d.own) == 0 && len(virtualsOf(d.images)) == 1 {
		d.plan.Comparison = d.comparison()
	}
	d.plan.Line = in.Line
	return d.plan
}

func (d *draft) comparison() Comparison {
	if len(d.Line.Sources()) == 0 {
		return Comparison{}
	}
	c := Comparison{KeepsHollow: d.plan.Rules.AllowHollow(), IsRelocatable: d.Line.IsRelocatable()}
	own := virtualsOf(d.own)
	for _, a := range virtualsOf(d.images) {
		if slices.Contains(own, a) {
			continue
		}
		hasLTO := slices.ContainsFunc(d.images, func(g nvcc.Gencode) bool { return g.Virtual == a && g.Code.Kind == archdb.LTO })
		hidden := d.ownCodeOn(a)
		wouldChange := !slices.Contains(d.Lossy, a) && (hasLTO || len(d.shadowedBy(a)) > 0)
		c.Added = append(c.Added, Addition{a, hidden.Virtual, wouldChange})
	}
	if len(own) > 0 && !d.asksOnlyForDefault() {
		c.Own = own
		return c
	}
	const hopper, ampere = archdb.Capability(90), archdb.Capability(80)
	newest := []archdb.Arch{slices.Max(d.Toolkit.Capabilities).Plain(), hopper.Plain(), ampere.Plain()}
	c.Newest = list.Filter(slices.Compact(newest), d.Toolkit.Builds)
	return c
}

// asksOnlyForDefault reports whether nobody chose the line's architecture: it is nvcc's default, which CMake writes out.
func (d *draft) asksOnlyForDefault() bool {
	return list.Every(d.asked, func(r nvcc.Request) bool {
		return r.Spelling == nvcc.Default || r.Spelling == nvcc.InList && r.Virtual == d.Toolkit.Default()
	})
}

func virtualsOf(gencodes []nvcc.Gencode) []archdb.Arch {
	var virtuals []archdb.Arch
	for _, g := range gencodes {
		virtuals = append(virtuals, g.Virtual)
	}
	return slices.Compact(slices.SortedFunc(slices.Values(virtuals), archdb.Arch.Compare))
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
			image := g.Image()
			if image.Kind == archdb.LTO { // which a link makes into SASS for the same architecture
				image.Kind = archdb.SASS
			}
			return image.Kind == kind && gpu.Plain().Target().Takes(image) == archdb.Yes
		})
		if len(fitting) > 0 {
			return slices.MaxFunc(fitting, func(a, b nvcc.Gencode) int {
				return cmp.Or(a.Code.Arch.Compare(b.Code.Arch), a.Virtual.Compare(b.Virtual))
			})
		}
	}
	return nvcc.Gencode{}
}

// shadowedBy returns the architectures of the line's own PTX whose GPUs would now take an added architecture's SASS.
func (d *draft) shadowedBy(added archdb.Arch) []archdb.Arch {
	return list.Filter(virtualsOf(d.images), func(gpu archdb.Arch) bool {
		hasOwnPTX := slices.Contains(d.own, nvcc.Direct(gpu.As(archdb.PTX)))
		hasSASS := d.has(func(image archdb.Code) bool { return image == gpu.As(archdb.SASS) })
		return hasOwnPTX && !hasSASS && gpu.Plain().Target().Takes(added.As(archdb.SASS)) == archdb.Yes
	})
}

// addSafely adds an image for a target, or what the Knowledge puts in its place.
func (d *draft) addSafely(code archdb.Code, reason string) {
	switch {
	case slices.Contains(d.Unusable, code.Arch):
	case slices.Contains(d.Hiding, code.Arch):
		d.addOwnCodeAs(code, reason)
	case slices.Contains(d.Lossy, code.Arch) && code.Kind != archdb.PTX:
		d.add(nvcc.Direct(code.As(archdb.SASS)), reason)
		for _, newer := range d.shadowedBy(code.Arch) {
			d.add(nvcc.Direct(newer.As(archdb.SASS)), "or that GPU would take "+code.As(archdb.SASS).String()+", which lacks kernels")
		}
	default:
		d.add(nvcc.Direct(code), reason)
	}
}

// addOwnCodeAs gives a GPU the code that it would have run without archc, as SASS unless the line has some for it.
func (d *draft) addOwnCodeAs(code archdb.Code, reason string) {
	own := d.ownCodeOn(code.Arch)
	reason += ", from the line's own code, which does more"
	switch {
	case code.Kind != archdb.SASS:
		d.add(nvcc.Direct(own.Virtual.As(code.Kind)), reason)
	case own.Code.Kind != archdb.SASS || !slices.Contains(d.images, own):
		d.add(nvcc.Gencode{Virtual: own.Virtual, Code: code.Plain().As(archdb.SASS)}, reason)
	}
}
