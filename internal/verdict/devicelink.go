package verdict

import (
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/text"
)

// unit is a container that holds code, and the device-linked container that it went into, if any.
type unit struct {
	*fatbin.Container
	linked *fatbin.Container
}

// containers lists those in which the unit's kernels lie.
func (u unit) containers() []*fatbin.Container {
	if u.linked == nil {
		return []*fatbin.Container{u.Container}
	}
	return []*fatbin.Container{u.Container, u.linked}
}

// units lists what has to run. A linked file keeps each relocatable container beside the one that the
// device link made of them; the sources are judged, as only they show what the link lost.
func units(containers []*fatbin.Container) []unit {
	links := list.Filter(containers, func(c *fatbin.Container) bool { return c.DeviceLinked })
	withCode := list.Filter(links, (*fatbin.Container).HoldsCode)
	if len(withCode) > 0 {
		links = withCode
	}
	var all []unit
	used := map[*fatbin.Container]bool{}
	symbols := symbolsByLink{}
	for _, c := range containers {
		if !c.HoldsCode() {
			continue
		}
		u := unit{Container: c}
		if c.Relocatable && len(links) > 0 {
			u.linked = owner(c, links, symbols)
			used[u.linked] = true
		}
		all = append(all, u)
	}
	return slices.DeleteFunc(all, func(u unit) bool { return used[u.Container] })
}

type symbolsByLink map[*fatbin.Container]map[string]bool

// owner tells which of a file's device links took a container. The list is made at run time, so where there
// are several, only the names that they share can tell.
func owner(c *fatbin.Container, links []*fatbin.Container, known symbolsByLink) *fatbin.Container {
	if len(links) == 1 {
		return links[0]
	}
	own := defined(c)
	for _, link := range links {
		if known[link] == nil {
			known[link] = defined(link)
		}
		for name := range own {
			if known[link][name] {
				return link
			}
		}
	}
	return links[0]
}

func defined(c *fatbin.Container) map[string]bool {
	names := map[string]bool{}
	if readable := c.Readable(); len(readable) > 0 {
		if contents, err := readable[len(readable)-1].Contents(); err == nil {
			for _, name := range append(contents.Names(), contents.Others...) {
				names[name] = true
			}
		}
	}
	return names
}

// unit judges a unit, and returns the image that the driver takes.
func (j judge) unit(u unit) (outcome, *fatbin.Image) {
	if !u.Relocatable || !j.file.Linked {
		return j.byImages(u.Container)
	}
	if u.linked != nil {
		if img := best(u.linked, archdb.SASS, j.target); img != nil {
			return j.loadLinked(u, img), img
		}
	}
	// No linked image fits, so the driver links the objects itself, from SASS or PTX but never from LTO.
	o, img := j.byImages(u.Container)
	if o.runs() {
		const format = "it was not device-linked for %s, so the driver must link it at load"
		o = o.turn(JIT, NotLinked, sayingOf(j.target.Arch.Plain(), format))
	}
	return o, img
}

// loadLinked judges a unit by an image of its device link.
func (j judge) loadLinked(u unit, img *fatbin.Image) outcome {
	o := j.load(u.linked, img)
	wentIn := slices.ContainsFunc(u.Codes(), func(c archdb.Code) bool { return u.linked.Toolkit().Links(c, img.Arch) })
	switch loads := o.runs() || o.reason == EmptyImage; {
	case loads && !wentIn:
		const format = "its kernels were lost in the device link for %s, since their object holds only %s"
		return o.turn(Fail, LostKernels, sayingOf(img.Code, format, text.List(u.Codes())))
	case o.reason == EmptyImage:
		return o.turn(Fail, LostKernels, sayingOf(img.Code, "the device link for %s left no kernels"))
	}
	return o
}
