package patch

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/verdict"
)

// assembly is SASS to be made.
type assembly struct {
	arch    archdb.Arch
	sources []source // one PTX image; or for a device link, an image of each of its objects
	links   bool
	with    Assembler
	model   *fatbin.Image // whose header the new entry takes after
}

type source struct {
	*fatbin.Image
	options []string // for ptxas
}

// Mends reports whether a repair is for faults with this reason.
func Mends(reason verdict.Reason) bool {
	return slices.Contains([]verdict.Reason{verdict.PTXOnly, verdict.PTXTooNew, verdict.NeedsZstd, verdict.NotLinked}, reason)
}

// Repair plans to give each target SASS that its driver loads. It asks for the assemblers only if it needs one.
func Repair(in Input, targets []archdb.Target, assemblers func() []Assembler) (*Plan, error) {
	p := planRepair(in, targets, assemblers)
	return p, p.openEditor()
}

func planRepair(in Input, targets []archdb.Target, assemblers func() []Assembler) *Plan {
	r := repairer{Plan: newPlan(Repairing, in, targets), assemblers: assemblers, toolkit: toolkitOf(in.File)}
	if r.Refusals != nil {
		return r.Plan
	}
	objects := list.Filter(r.containers, func(c container) bool { return c.was.Relocatable })
	isLinked := slices.ContainsFunc(objects, func(c container) bool { return c.was.HoldsCode() })
	for i := range r.containers {
		c := &r.containers[i]
		if isOfLink := c.was.Relocatable || c.was.DeviceLinked && isLinked; !isOfLink && c.was.HoldsCode() {
			r.assemble(c)
		}
	}
	if isLinked {
		r.link(objects)
	}
	// A driver without zstd may not pass over an image that has it, so none stays.
	if slices.ContainsFunc(r.containers, r.lacksOnlyLZ4) || r.Changes() && slices.ContainsFunc(r.Targets, archdb.Target.LacksZstd) {
		for _, e := range list.Filter(r.entries(), func(e *entry) bool { return e.packing == fatbin.Zstd }) {
			e.repack(fatbin.LZ4)
		}
	}
	if n := len(list.Filter(in.File.Containers, r.isEmbeddedAndMendable)); n > 0 {
		r.note(embedded(n))
	}
	return r.Plan
}

type repairer struct {
	*Plan
	assemblers func() []Assembler
	toolkit    archdb.CUDA // the newest that built any of the file
}

// toolkitOf is zero if the bytes do not say. A runtime that the file links outranks them.
func toolkitOf(f *fatbin.File) (newest archdb.CUDA) {
	for _, c := range inSections(f) {
		newest = max(newest, c.Toolkit())
	}
	for _, library := range f.Needs {
		if runtime := archdb.VersionOf("cudart", library); runtime != 0 && runtime.Major() != newest.Major() {
			return runtime
		}
	}
	return newest
}

// lacksOnlyLZ4 reports whether another compression would let some target run a container.
func (r repairer) lacksOnlyLZ4(c container) bool {
	return slices.ContainsFunc(list.Filter(r.Targets, archdb.Target.LacksZstd), func(t archdb.Target) bool {
		_, _, reason := verdict.Load(r.File, c.was, t)
		return reason == verdict.NeedsZstd && c.was.HoldsCode()
	})
}

// isEmbeddedAndMendable passes over a few lines of PTX by hand, which no build would turn into SASS either.
func (r repairer) isEmbeddedAndMendable(c *fatbin.Container) bool {
	return c.Embedded && slices.ContainsFunc(r.Targets, func(t archdb.Target) bool {
		_, _, reason := verdict.Load(r.File, c, t)
		return Mends(reason) && (!c.Bare || reason != verdict.PTXOnly)
	})
}

// LacksSASS reports whether a repair would assemble any of a file's PTX.
func LacksSASS(f *fatbin.File, targets []archdb.Target) bool {
	return slices.ContainsFunc(inSections(f), func(c *fatbin.Container) bool {
		return slices.ContainsFunc(targets, func(t archdb.Target) bool { _, lacks := ptxFor(f, c, t); return lacks })
	})
}

// ptxFor returns the PTX that a target is left with in a container, if SASS from that would mend it.
func ptxFor(f *fatbin.File, c *fatbin.Container, t archdb.Target) (*fatbin.Image, bool) {
	img, _, reason := verdict.Load(f, c, t)
	return img, Mends(reason) && img.Kind == archdb.PTX
}

// withNextOfKin adds the GPUs that would take a target's new SASS in the place of newer PTX of their own. A host that picks
// its kernels by the list of architectures that it was built for would launch the wrong ones there.
func withNextOfKin(targets []archdb.Target, codes []archdb.Code) []archdb.Target {
	all := slices.Clone(targets)
	for _, code := range codes {
		kin := code.Plain().Target()
		t, isAffected := list.Find(targets, func(t archdb.Target) bool {
			return code.Capability > t.Arch.Capability && kin.Takes(t.Arch.Plain().As(archdb.SASS)) == archdb.Yes
		})
		if code.Kind == archdb.PTX && isAffected {
			kin.Driver = t.Driver
			all = append(all, kin)
		}
	}
	return all
}

func (r repairer) assemble(c *container) {
	lacking := list.Filter(r.Targets, func(t archdb.Target) bool { _, lacks := ptxFor(r.File, c.was, t); return lacks })
	var planned []*assembly
	for _, t := range withNextOfKin(lacking, c.was.Codes()) {
		if ptx, lacks := ptxFor(r.File, c.was, t); lacks {
			planned = append(planned, r.assemblyOf(t, false, ptx))
		}
	}
	r.add(c, planned)
}

// assemblyOf notes why, and returns one without an assembler, if the SASS cannot be made.
func (r repairer) assemblyOf(t archdb.Target, links bool, images ...*fatbin.Image) *assembly {
	a := &assembly{arch: t.Arch.Plain(), links: links}
	wanted := need{target: t, toolkit: r.toolkit, links: links}
	for _, img := range images {
		s := source{Image: img}
		if img.Kind == archdb.PTX {
			var err error
			if s.options, err = optionsOf(img, links); err != nil {
				refusal, _ := RefusalOf(err)
				r.note(refusal)
				return a
			}
		}
		a.sources, wanted.isa = append(a.sources, s), max(wanted.isa, img.ISA)
		if a.arch.Suffix != archdb.Specific {
			a.arch.Suffix = cmp.Or(img.Suffix, a.arch.Suffix)
		}
	}
	wanted.arch = a.arch
	var found bool
	if a.with, found = wanted.choose(r.assemblers()); !found {
		r.note(wanted.refusal(r.assemblers()))
	}
	return a
}

// add puts new SASS before a container's PTX, packed as its other SASS is. If any of it cannot be made, a GPU might take
// another's, so it then adds none of that generation.
func (r repairer) add(c *container, planned []*assembly) {
	var packing fatbin.Compression
	if img, ok := list.Find(c.was.Images, func(img *fatbin.Image) bool { return img.Kind == archdb.SASS }); ok && img.Compression != fatbin.Zlib {
		packing = img.Compression
	}
	for _, a := range planned {
		isBlocked := slices.ContainsFunc(planned, func(kin *assembly) bool { return kin.with.PTXAS == "" && kin.arch.Major() == a.arch.Major() })
		if isBlocked || slices.ContainsFunc(c.entries, func(e *entry) bool { return e.code() == a.arch.As(archdb.SASS) }) {
			continue
		}
		a.model = a.sources[0].Image
		if a.links {
			a.model = list.FirstOr(c.was.Images, a.model)
		}
		at := slices.IndexFunc(c.entries, func(e *entry) bool { return e.code().Kind == archdb.PTX })
		if at < 0 {
			at = len(c.entries)
		}
		c.entries = slices.Insert(c.entries, at, &entry{sass: a, packing: packing})
	}
}
