package patch

import (
	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/verdict"
)

// planLink does again what the file's device link did, for the targets that it left out.
func (r repairer) planLink(objects []*container) {
	links := list.Filter(r.containers, func(c *container) bool { return c.DeviceLinked })
	if withCode := list.Filter(links, (*container).HoldsCode); len(withCode) > 0 {
		links = withCode
	}
	needsLink := func(t archdb.Target) bool {
		hasSASS := func(c *container) bool { return len(fitting(c.Images, archdb.SASS, t)) > 0 }
		isServed := len(links) > 0 && list.Every(links, hasSASS)
		return !isServed && len(r.imagesToLink(objects, t)) > 0
	}
	lacking := list.Filter(r.Targets, needsLink)
	if len(lacking) == 0 {
		return
	}
	if len(links) != 1 {
		r.note(Refuse(Layout, "it has %d device links, and archc cannot tell which of its objects went into which",
			len(links)))
		return
	}
	var codes []archdb.Code
	for _, c := range objects {
		codes = append(codes, c.Codes()...)
	}
	var planned []*assembly
	for _, t := range list.Filter(withAffected(lacking, archdb.SortedCodes(codes)), needsLink) {
		a := r.assemblyOf(t, true, r.imagesToLink(objects, t)...)
		a.model = list.FirstOr(links[0].Images, a.model)
		planned = append(planned, a)
	}
	links[0].add(planned)
}

// imagesToLink returns the images that a target's driver would link, or none unless every object with code has one.
func (r repairer) imagesToLink(objects []*container, t archdb.Target) (images []*fatbin.Image) {
	for _, c := range objects {
		img, v, reason := verdict.Load(r.File, c.Container, t)
		switch {
		case v == verdict.Native, CanRepair(reason):
			images = append(images, img)
		case c.HoldsCode():
			return nil
		case reason == verdict.EmptyImage: // the object has no code for any GPU
			images = append(images, img)
		}
	}
	return images
}
