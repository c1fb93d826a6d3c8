package verify

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/compiler/fatbin"
)

// gaps are the kernels that some of a container's images lack, or have with no body.
type gaps struct {
	missing, hollow []fatbin.Hollow
}

// withGaps makes a container that loads partial if the image that the driver takes has a gap.
func (j judge) withGaps(c judged) judged {
	if !c.runs() {
		return c
	}
	missing, hollow, _ := j.gapsIn(c.unit, c.image)
	switch {
	case missing == nil && hollow == nil, j.entry(c.Container).Rules.AllowHollow():
		return c
	case missing != nil:
		c.reason, c.message = NoKernel, fmt.Sprintf("an __CUDA_ARCH__ guard leaves kernels out of %s, so launching them would fail", c.image.Code)
	default:
		c.reason, c.message = Hollow, fmt.Sprintf("an __CUDA_ARCH__ guard leaves kernels with no body on %s, so they would load and do nothing", c.image.Code)
	}
	c.verdict, c.kernels = Partial, slices.Concat(missing, hollow)
	return c
}

// gapsIn names a unit's kernels that are missing from an image, hollow there, and hollow on an architecture that the
// build asked for. The record saves opening the images, but knows nothing of what a device link made of them.
func (j judge) gapsIn(u unit, img *fatbin.Image) (missing, hollow, asAsked []string) {
	e := j.entry(u.Container)
	missing, hollow, asAsked = kernelsOn(e.Missing, img), kernelsOn(e.Hollow, img), kernelsOn(e.HollowAsAsked, img)
	holder := u.Container
	if u.linked != nil && slices.Contains(u.linked.Images, img) {
		holder = u.linked
	}
	if e.IsComplete() && holder == u.Container || img.Large() && !j.Built && !j.Deep {
		return missing, hollow, asAsked
	}
	found := j.gapsOf(holder)
	isOwn := func(kernel string) bool { return holder == u.Container || j.mayBeFrom(u, kernel) }
	missing = append(missing, list.Filter(kernelsOn(found.missing, img), isOwn)...)
	empty := list.Filter(kernelsOn(found.hollow, img), isOwn)
	wasAsked := slices.ContainsFunc(e.Asked, func(c archdb.Code) bool { return c.Arch == img.Arch && c.Kind != archdb.PTX })
	if wasAsked || e.Source != "" && !e.IsComplete() && holder == u.Container { // an older record names only those on added ones
		return missing, hollow, append(asAsked, list.Filter(empty, func(k string) bool { return !slices.Contains(hollow, k) })...)
	}
	return missing, append(hollow, empty...), asAsked
}

// gapsOf opens a container's images, once.
func (j judge) gapsOf(c *fatbin.Container) gaps {
	found, known := j.found[c]
	if !known {
		found.missing = j.file.Missing(c)
		if j.Built {
			found.hollow = c.Hollow()
		}
		j.found[c] = found
	}
	return found
}

// mayBeFrom reports whether a kernel of a device link may be from one of its units, as no other is known to have it.
func (j judge) mayBeFrom(u unit, kernel string) bool {
	has := func(u unit) bool { return slices.Contains(u.Kernels(), kernel) }
	return has(u) || !slices.ContainsFunc(j.units, has)
}

func kernelsOn(all []fatbin.Hollow, img *fatbin.Image) []string {
	var names []string
	for _, h := range all {
		if slices.ContainsFunc(h.On, func(code archdb.Code) bool { return code.Arch == img.Arch }) {
			names = append(names, h.Kernel)
		}
	}
	return names
}

// hollowAsAsked warns of the kernels that a target would find empty on an architecture of the build's own choice.
func (j judge) hollowAsAsked(targets []archdb.Target) []Warning {
	var all []Warning
	for _, j.target = range targets {
		var kernels []string
		for _, u := range j.units {
			if o := j.unit(u); o.runs() {
				_, hollow, asAsked := j.gapsIn(u, o.image)
				if rules := j.entry(u.Container).Rules; !rules.AllowHollow() && rules.Allow(j.target.Arch) {
					kernels = append(kernels, list.Filter(asAsked, func(k string) bool { return !slices.Contains(hollow, k) })...)
				}
			}
		}
		if kernels != nil {
			names := text.Few(list.Distinct(text.Map(kernels, fatbin.Demangle)), 3)
			message := fmt.Sprintf("hollow on %s, as the build asked for it; they would load and do nothing: %s", j.target.Name, names)
			all = append(all, warning(Hollow, message, fix.Advise("if that GPU never calls them, add a [[rule]] for their source with allow_hollow = true")))
		}
	}
	return all
}
