package patch

import (
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/verdict"
)

// link does again what the file's device link did, for the targets that it left out.
func (r repairer) link(objects []container) {
	var links []*container
	for i := range r.containers {
		if c := &r.containers[i]; c.was.DeviceLinked {
			links = append(links, c)
		}
	}
	if withCode := list.Filter(links, func(c *container) bool { return c.was.HoldsCode() }); withCode != nil {
		links = withCode
	}
	lacks := func(t archdb.Target) bool {
		_, canLink := r.objectsFor(objects, t)
		return canLink && (links == nil || slices.ContainsFunc(links, func(c *container) bool { return fitting(c.was.Images, archdb.SASS, t) == nil }))
	}
	lacking := list.Filter(r.Targets, lacks)
	if lacking != nil && len(links) != 1 {
		r.note(Refuse(Layout, fix.Fix{}, "it has %d device links, and archc cannot tell which of its objects went into which", len(links)))
		return
	}
	var codes []archdb.Code
	for _, c := range objects {
		codes = append(codes, c.was.Codes()...)
	}
	var planned []*assembly
	for _, t := range list.Filter(withNextOfKin(lacking, archdb.SortedCodes(codes)), lacks) {
		images, _ := r.objectsFor(objects, t)
		planned = append(planned, r.assemblyOf(t, true, images...))
	}
	if planned != nil {
		r.add(links[0], planned)
	}
}

// objectsFor returns the images that a target's driver would link, and whether every object with code has one.
func (r repairer) objectsFor(objects []container, t archdb.Target) (images []*fatbin.Image, isWhole bool) {
	for _, c := range objects {
		img, v, reason := verdict.Load(r.File, c.was, t)
		switch holdsCode := c.was.HoldsCode(); {
		case v == verdict.Native || Mends(reason) || reason == verdict.EmptyImage && !holdsCode:
			images = append(images, img)
		case holdsCode:
			return nil, false
		}
	}
	return images, true
}
