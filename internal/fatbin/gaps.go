package fatbin

import (
	"bytes"
	"maps"
	"slices"

	"archc/archdb"
	"archc/internal/list"
)

// Hollow is a kernel that has a body in some images of a container, and in others is empty or missing.
type Hollow struct {
	Kernel string        `json:"kernel"`
	On     []archdb.Code `json:"on"` // the images without the body
}

// Hollow opens every image and returns the kernels that are empty in some, in order of name. A kernel without
// parameters is never among them, nor is a kernel that the database knows to be empty by design.
func (c *Container) Hollow() []Hollow {
	empty, hasBody := c.emptyKernels()
	return list.Filter(empty, func(h Hollow) bool { return hasBody[h.Kernel] })
}

// opened yields the images that can be read, smallest first, with their contents.
func (c *Container) opened(yield func(*Image, *Contents) bool) {
	for _, img := range c.Readable() {
		if contents, err := img.Contents(); err == nil && !yield(img, contents) {
			return
		}
	}
}

// imagesByKernel holds, for each of some kernels, the images in which something is true of it.
type imagesByKernel map[string][]archdb.Code

func (on imagesByKernel) add(kernel string, img *Image) { on[kernel] = append(on[kernel], img.Code) }

func (on imagesByKernel) sorted() []Hollow {
	var all []Hollow
	for _, name := range slices.Sorted(maps.Keys(on)) {
		all = append(all, Hollow{name, archdb.SortedCodes(on[name])})
	}
	return all
}

// Trapping opens every image and returns the kernels that do nothing but trap in some.
func (c *Container) Trapping() []Hollow {
	trapsOn := imagesByKernel{}
	for img, contents := range c.opened {
		for _, k := range contents.Kernels {
			if k.traps {
				trapsOn.add(k.Name, img)
			}
		}
	}
	return trapsOn.sorted()
}

// HollowEverywhere returns the kernels that have a body in no image. Only their source can tell if they were meant to.
func (c *Container) HollowEverywhere() []Hollow {
	if readable := c.Readable(); len(readable) > 0 { // the smallest image nearly always shows that there is none
		contents, err := readable[0].Contents()
		if err == nil && len(contents.Kernels) > 0 && !slices.ContainsFunc(contents.Kernels, contents.isGap) {
			return nil
		}
	}
	empty, hasBody := c.emptyKernels()
	return list.Filter(empty, func(h Hollow) bool { return !hasBody[h.Kernel] && !c.idlesAnywhere(h.Kernel) })
}

// idlesAnywhere reports whether an image has code for a kernel that changes nothing. So the kernel was written to do
// nothing, and only some architectures' compilers see that.
func (c *Container) idlesAnywhere(kernel string) bool {
	for _, contents := range c.opened {
		if slices.Contains(contents.Kernels, Kernel{Name: kernel, isIdle: true}) {
			return true
		}
	}
	return false
}

// isGap reports whether a kernel is hollow, and not by design.
func (c *Contents) isGap(k Kernel) bool {
	return k.Hollow && !c.isMarker(k) && !archdb.IsDispatched(k.Name)
}

// doesNothing also takes in a kernel that has code, such as a barrier, and can change no memory. That is a gap only
// beside an image in which it can.
func (c *Contents) doesNothing(k Kernel) bool {
	return c.isGap(k) || k.isIdle && !archdb.IsDispatched(k.Name)
}

// emptyKernels returns the kernels that are empty in any image, and the names of all that have a body in any.
func (c *Container) emptyKernels() (empty []Hollow, hasBody map[string]bool) {
	emptyOn, hasBody := imagesByKernel{}, map[string]bool{}
	for img, contents := range c.opened {
		for _, name := range contents.marked(Hollowed) {
			emptyOn.add(name, img)
			hasBody[name] = true
		}
		for _, k := range contents.Kernels {
			switch {
			case contents.isGap(k) && slices.Contains(contents.marked(LeftOut), k.Name): // Missing has it
			case contents.doesNothing(k):
				emptyOn.add(k.Name, img)
			case img.hasBody(k):
				hasBody[k.Name] = true
			}
		}
	}
	return emptyOn.sorted(), hasBody
}

// Missing opens every image of one of the file's containers. It returns the kernels that the host code registers and
// that some images lack, and the kernels that the shim left out, in order of name.
func (f *File) Missing(c *Container) []Hollow {
	var opened []archdb.Code
	presentOn, missingOn := imagesByKernel{}, imagesByKernel{}
	for img, contents := range c.opened {
		opened = append(opened, img.Code)
		for _, name := range contents.marked(LeftOut) {
			missingOn.add(name, img)
		}
		for _, k := range contents.Kernels {
			presentOn.add(k.Name, img)
		}
	}
	for name, present := range presentOn {
		missing := list.Filter(opened, func(code archdb.Code) bool { return !slices.Contains(present, code) })
		if len(missing) > 0 && f.HasConstant(name) {
			missingOn[name] = append(missingOn[name], missing...)
		}
	}
	return missingOn.sorted()
}

// MissingFrom returns the kernels that the host code registers and that one of a container's images lacks, as far as
// the other images show them, and the kernels that the shim left out of it. Of those others it unpacks only the names.
// Different containers of a file may be asked at once.
func (f *File) MissingFrom(c *Container, img *Image) []string {
	contents, err := img.Contents()
	if err != nil {
		return nil
	}
	missing, isSettled := contents.marked(LeftOut), make(map[string]bool, len(contents.Kernels))
	for _, k := range contents.Kernels {
		isSettled[k.Name] = true
	}
	for _, other := range c.Readable() {
		// PTX is passed over if it has a cubin, whose names are quicker to read.
		hasCubin := other.Kind == archdb.PTX && slices.Contains(c.Codes(), other.As(archdb.SASS))
		if other == img || hasCubin {
			continue
		}
		for _, name := range other.kernelsBut(isSettled) {
			isSettled[name] = true
			if f.HasConstant(name) {
				missing = append(missing, name)
			}
		}
	}
	return list.Distinct(missing)
}

// Lacks returns those of some kernels that are not in the image, or that the shim has made to trap there. A damaged
// image is not known to lack any.
func (img *Image) Lacks(kernels []string) []string {
	names := img.kernelsBut(nil)
	return list.Filter(kernels, func(kernel string) bool {
		_, has := slices.BinarySearch(names, kernel)
		return !has && img.err == nil || img.leavesOut(kernel)
	})
}

// leavesOut reports whether the shim has left a kernel out of an image, as far as that image has been opened.
func (img *Image) leavesOut(kernel string) bool {
	return img.contents != nil && slices.Contains(img.contents.marked(LeftOut), kernel)
}

// HollowIn returns the kernels that are empty in one of the container's images and have a body in another, in order of
// name. It opens others only until it has found those bodies.
func (c *Container) HollowIn(img *Image) []string {
	contents, err := img.Contents()
	if err != nil {
		return nil
	}
	hollow, unsettled := contents.marked(Hollowed), map[string]bool{}
	for _, k := range list.Filter(contents.Kernels, contents.doesNothing) {
		unsettled[k.Name] = true
	}
	for _, name := range slices.Concat(hollow, contents.marked(LeftOut)) {
		delete(unsettled, name)
	}
	for _, other := range c.likeliestToHaveBodies() {
		if len(unsettled) == 0 {
			break
		}
		for _, name := range other.bodies() {
			if unsettled[name] {
				hollow = append(hollow, name)
				delete(unsettled, name)
			}
		}
	}
	return list.Distinct(hollow)
}

// likeliestToHaveBodies lists the cubins from the largest down, and then the PTX, which is slower to read.
func (c *Container) likeliestToHaveBodies() []*Image {
	images := c.Readable()
	slices.Reverse(images)
	isPTX := func(img *Image) bool { return img.Kind == archdb.PTX }
	return slices.Concat(slices.DeleteFunc(slices.Clone(images), isPTX), list.Filter(images, isPTX))
}

// bodies names the kernels that an image shows to have a body somewhere.
func (img *Image) bodies() []string {
	contents, err := img.Contents()
	if err != nil {
		return nil
	}
	names := contents.marked(Hollowed)
	for _, k := range contents.Kernels {
		if img.hasBody(k) {
			names = append(names, k.Name)
		}
	}
	return names
}

// hasBody reports whether one of the image's kernels is known to do work.
func (img *Image) hasBody(k Kernel) bool {
	return !k.Hollow && !k.isIdle && (img.Kind == archdb.PTX || decodes(img.Capability))
}

// Trapping returns the kernels that do nothing but trap in an image, unless that is by design or the shim's doing.
func (img *Image) Trapping() (kernels []string) {
	contents, err := img.Contents()
	if err != nil {
		return nil
	}
	for _, k := range contents.Kernels {
		if k.traps && contents.isGap(k) && !img.leavesOut(k.Name) {
			kernels = append(kernels, k.Name)
		}
	}
	return kernels
}

// HasConstant reports whether the host code holds a string, such as the name by which it asks the driver for a kernel.
func (f *File) HasConstant(text string) bool {
	f.readConstants.Do(func() {
		for _, s := range f.constantSections {
			content, _ := s.read(f.r) // what cannot be read names nothing
			f.constants = append(f.constants, content...)
		}
	})
	return bytes.Contains(f.constants, []byte(text+"\x00"))
}
