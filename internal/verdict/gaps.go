package verdict

import (
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
)

// gaps are the kernels that an image lacks, or has with no body, and that another image of its container has.
type gaps struct {
	missing, hollow []string
}

// withGaps notes the kernels that the image which the driver takes lacks, or has with no body.
func (j judge) withGaps(p part, u unit, img *fatbin.Image) part {
	missing, hollow, asAsked := j.gapsIn(u, img)
	switch {
	case len(missing)+len(hollow)+len(asAsked) == 0:
	case j.entry(u.Container).Rules.AllowHollow():
		p.accepted = slices.Concat(missing, hollow, asAsked)
	case len(missing) > 0:
		p.loaded = p.outcome
		const format = "an __CUDA_ARCH__ guard leaves kernels out of %s, so launching them would fail"
		p.outcome = p.turn(Partial, NoKernel, sayingOf(img.Code, format))
		p.kernels = slices.Concat(missing, hollow)
		p.holds = list.Filter(u.Codes(), func(c archdb.Code) bool { return !j.lacksAll(u, missing, c) })
	case len(hollow) > 0:
		p.hollow = hollow
	default:
		p.hollow, p.isAsked = asAsked, true
	}
	return p
}

// lacksAll reports whether one of a unit's images is known to have none of some kernels.
func (j judge) lacksAll(u unit, kernels []string, code archdb.Code) bool {
	absent := kernelsOn(j.entry(u.Container).Missing, code.Arch)
	for _, c := range u.containers() {
		for _, img := range c.Readable() {
			if img.Arch == code.Arch {
				absent = append(absent, img.Lacks(kernels)...)
			}
		}
	}
	return list.Every(kernels, func(k string) bool { return slices.Contains(absent, k) })
}

// gapsIn names a unit's kernels that are missing from an image, hollow there, and hollow on an architecture that the
// build asked for. The record saves opening the other images, but knows nothing of what a device link made of them.
func (j judge) gapsIn(u unit, img *fatbin.Image) (missing, hollow, asAsked []string) {
	e := j.entry(u.Container)
	missing = kernelsOn(e.Missing, img.Arch)
	hollow = kernelsOn(e.Hollow, img.Arch)
	asAsked = kernelsOn(e.HollowAsAsked, img.Arch)
	holder := u.Container
	if u.linked != nil && slices.Contains(u.linked.Images, img) {
		holder = u.linked
	}
	if e.IsComplete() && holder == u.Container {
		return missing, hollow, asAsked
	}
	found := j.gapsOf(holder, img)
	isOwn := func(kernel string) bool { return holder == u.Container || j.mayBeFrom(u, kernel) }
	missing = append(missing, list.Filter(found.missing, isOwn)...)
	empty := list.Filter(found.hollow, isOwn)
	wasAsked := slices.ContainsFunc(e.Asked, func(c archdb.Code) bool {
		return c.Arch == img.Arch && c.Kind != archdb.PTX
	})
	// The first release's record names the kernels that are hollow on added architectures, so any other was asked for.
	isOldRecord := e.Source != "" && holder == u.Container
	if wasAsked || isOldRecord {
		others := list.Filter(empty, func(k string) bool { return !slices.Contains(hollow, k) })
		return missing, hollow, append(asAsked, others...)
	}
	return missing, append(hollow, empty...), asAsked
}

// gapsOf compares an image with the others of its container, once.
func (j judge) gapsOf(c *fatbin.Container, img *fatbin.Image) gaps {
	return j.found.get(img, func() gaps {
		found := gaps{missing: j.file.MissingFrom(c, img)}
		if j.mindsHollow() {
			found.hollow = c.HollowIn(img)
		}
		return found
	})
}

// mindsHollow reports whether to look for hollow kernels. The libraries that archc knows choose their kernels by GPU.
func (o Options) mindsHollow() bool { return !o.Library.Shipped && !o.PassesHollow }

// mayBeFrom reports whether a kernel of a device link may be from one of its units, as no other is known to have it.
func (j judge) mayBeFrom(u unit, kernel string) bool {
	has := func(u unit) bool {
		_, found := slices.BinarySearch(j.kernelsOf(u.Container), kernel)
		return found
	}
	return has(u) || !slices.ContainsFunc(j.units, has)
}

func kernelsOn(all []fatbin.Hollow, arch archdb.Arch) []string {
	var names []string
	for _, h := range all {
		if slices.ContainsFunc(h.On, func(code archdb.Code) bool { return code.Arch == arch }) {
			names = append(names, h.Kernel)
		}
	}
	return names
}
