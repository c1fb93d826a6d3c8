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
	return k.Hollow && !slices.Contains(c.markers, k.Name) && !archdb.IsDispatched(k.Name)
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
			case contents.isGap(k):
				emptyOn.add(k.Name, img)
			case k.Hollow, k.isIdle:
			case img.Kind == archdb.PTX, decodes(img.Capability):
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
		if len(missing) > 0 && f.registers(name) {
			missingOn[name] = append(missingOn[name], missing...)
		}
	}
	return missingOn.sorted()
}

// LacksKernel reports whether the other images of a container show that a kernel is missing from img. It opens
// the others only as far as it must. Different containers of a file may be asked at once.
func (f *File) LacksKernel(c *Container, img *Image) (bool, error) {
	contents, err := img.Contents()
	if err != nil {
		return false, err
	}
	if contents.LeavesOut() {
		return true, nil
	}
	own := contents.Names()
	isMissing := func(kernel string) bool {
		_, has := slices.BinarySearch(own, kernel)
		return !has && f.registers(kernel)
	}
	for _, other := range c.Readable() {
		// PTX is passed over if it has a cubin, whose names are quicker to read.
		hasCubin := other.Kind == archdb.PTX && slices.Contains(c.Codes(), other.As(archdb.SASS))
		if other != img && !hasCubin && slices.ContainsFunc(other.kernelNames(), isMissing) {
			return true, nil
		}
	}
	return false, nil
}

// IsHollowIn reports whether one of the container's images has an empty kernel that has a body in another.
func (c *Container) IsHollowIn(img *Image) bool {
	contents, err := img.Contents()
	if err != nil {
		return false
	}
	mayBe := slices.ContainsFunc(contents.Kernels, contents.isGap) || len(contents.marked(Hollowed)) > 0
	return mayBe && slices.ContainsFunc(c.Hollow(), func(h Hollow) bool { return slices.Contains(h.On, img.Code) })
}

// registers reports whether the host code holds a kernel's name, by which it asks the driver for that kernel.
func (f *File) registers(kernel string) bool {
	f.readConstants.Do(func() {
		for _, s := range f.constantSections {
			content, _ := s.read(f.r) // what cannot be read names nothing
			f.constants = append(f.constants, content...)
		}
	})
	return bytes.Contains(f.constants, []byte(kernel+"\x00"))
}
