package patch

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/verdict"
)

// CanRepair reports whether a repair is for faults with this reason.
func CanRepair(reason verdict.Reason) bool {
	switch reason {
	case verdict.PTXOnly, verdict.PTXTooNew, verdict.NeedsZstd, verdict.NotLinked:
		return true
	}
	return false
}

// Repair plans to give each target SASS that its driver loads. It asks for the assemblers only if it needs one.
func Repair(in Input, targets []archdb.Target, assemblers func() []Assembler) (*Plan, error) {
	p, err := planRepair(in, targets, assemblers)
	if err != nil {
		return nil, err
	}
	return p, p.openEditor()
}

// repairer is a repair's plan in the making.
type repairer struct {
	*Plan
	assemblers func() []Assembler
	toolkit    archdb.CUDA // that built the file
}

func planRepair(in Input, targets []archdb.Target, assemblers func() []Assembler) (*Plan, error) {
	p, err := newPlan(Repairing, in, targets)
	if err != nil {
		return nil, err
	}
	r := repairer{Plan: p, assemblers: assemblers, toolkit: toolkitOf(in.File)}
	objects := list.Filter(p.containers, func(c *container) bool { return c.Relocatable })
	canRelink := slices.ContainsFunc(objects, (*container).HoldsCode)
	for _, c := range p.containers {
		isRelinked := c.DeviceLinked && canRelink
		if !c.Relocatable && !isRelinked && c.HoldsCode() {
			r.planSASS(c)
		}
	}
	if canRelink {
		r.planLink(objects)
	}
	if r.hasToLoseZstd() {
		r.planLZ4()
	}
	p.refuseEmbedded(r.wouldRepair)
	return p, nil
}

// toolkitOf returns the newest toolkit that built any of a file, or zero if the bytes do not say. A runtime that the
// file links outranks them.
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

// hasToLoseZstd reports whether a target's driver lacks zstd, and the file changes anyway or would run without it.
func (r repairer) hasToLoseZstd() bool {
	return slices.ContainsFunc(r.Targets, func(t archdb.Target) bool {
		failsByZstd := func(c *container) bool {
			_, _, reason := verdict.Load(r.File, c.Container, t)
			return reason == verdict.NeedsZstd && c.HoldsCode()
		}
		if !t.LacksZstd() {
			return false
		}
		return r.Changes() || slices.ContainsFunc(r.containers, failsByZstd)
	})
}

// planLZ4 repacks every entry that has zstd, since a driver without zstd may not pass over one.
func (r repairer) planLZ4() {
	for _, c := range r.containers {
		for _, e := range c.entries {
			if e.packing == fatbin.Zstd {
				e.repack(fatbin.LZ4)
			}
		}
	}
}

// wouldRepair reports whether a container has a fault that a repair is for.
func (r repairer) wouldRepair(c *fatbin.Container) bool {
	return slices.ContainsFunc(r.Targets, func(t archdb.Target) bool {
		_, _, reason := verdict.Load(r.File, c, t)
		isByHand := c.Bare && reason == verdict.PTXOnly // a few lines that no build would turn into SASS either
		return CanRepair(reason) && !isByHand
	})
}

// leftWithPTX returns the targets that are left with a container's PTX, and that SASS from it would serve.
func leftWithPTX(f *fatbin.File, c *fatbin.Container, targets []archdb.Target) []archdb.Target {
	return list.Filter(targets, func(t archdb.Target) bool {
		img, _, reason := verdict.Load(f, c, t)
		return CanRepair(reason) && img.Kind == archdb.PTX
	})
}

// withAffected adds the GPUs that would take a target's new SASS in the place of newer PTX of their own. A host that
// picks its kernels by the list of architectures that it was built for would launch the wrong ones there.
func withAffected(targets []archdb.Target, codes []archdb.Code) []archdb.Target {
	all := slices.Clone(targets)
	for _, code := range codes {
		newer := code.Plain().Target()
		t, isAffected := list.Find(targets, func(t archdb.Target) bool {
			return code.Capability > t.Arch.Capability && newer.Takes(t.Arch.Plain().As(archdb.SASS)) == archdb.Yes
		})
		if code.Kind == archdb.PTX && isAffected {
			newer.Driver = t.Driver
			all = append(all, newer)
		}
	}
	return all
}

// planSASS adds to a container the SASS that the targets lack.
func (r repairer) planSASS(c *container) {
	targets := withAffected(leftWithPTX(r.File, c.Container, r.Targets), c.Codes())
	var planned []*assembly
	for _, t := range leftWithPTX(r.File, c.Container, targets) {
		ptx, _, _ := verdict.Load(r.File, c.Container, t)
		planned = append(planned, r.assemblyOf(t, false, ptx))
	}
	c.add(planned)
}

// assemblyOf plans a target's SASS from some images. If that cannot be made, it notes why, and the assembly has no
// assembler.
func (r repairer) assemblyOf(t archdb.Target, links bool, images ...*fatbin.Image) *assembly {
	a := &assembly{need: need{target: t, arch: t.Arch.Plain(), toolkit: r.toolkit, links: links}, model: images[0]}
	for _, img := range images {
		options, err := optionsOf(img, links)
		if err != nil {
			refusal, _ := RefusalOf(err)
			r.note(refusal)
			return a
		}
		a.sources = append(a.sources, source{img, options})
		a.isa = max(a.isa, img.ISA)
		if a.arch.Suffix != archdb.Specific {
			a.arch.Suffix = cmp.Or(img.Suffix, a.arch.Suffix)
		}
	}
	var found bool
	if a.with, found = a.choose(r.assemblers()); !found {
		r.note(a.refusal(r.assemblers()))
	}
	return a
}

// add puts new SASS before the container's PTX, packed as its other SASS is. If any of it cannot be made, a GPU might
// take another's, so it then adds none of that generation.
func (c *container) add(planned []*assembly) {
	var packing fatbin.Compression
	other, hasSASS := list.Find(c.Images, func(img *fatbin.Image) bool { return img.Kind == archdb.SASS })
	if hasSASS && other.Compression != fatbin.Zlib {
		packing = other.Compression
	}
	for _, a := range planned {
		code := a.arch.As(archdb.SASS)
		isBlocked := slices.ContainsFunc(planned, func(other *assembly) bool {
			return other.with.PTXAS == "" && other.arch.Major() == a.arch.Major()
		})
		if isBlocked || slices.Contains(codesOf(c.entries), code) {
			continue
		}
		at := slices.IndexFunc(c.entries, func(e *entry) bool { return e.code.Kind == archdb.PTX })
		if at < 0 {
			at = len(c.entries)
		}
		c.entries = slices.Insert(c.entries, at, &entry{code: code, sass: a, packing: packing})
	}
}
