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
	On     []archdb.Code `json:"on"` // those others
}

// Hollow opens every image and returns the kernels that are empty in some, in order of name. A kernel without
// parameters is never among them, nor one that the database knows to be empty by design.
func (c *Container) Hollow() []Hollow {
	empty, hasBody := c.emptyKernels()
	return list.Filter(empty, func(h Hollow) bool { return hasBody[h.Kernel] })
}

// Trapping opens every image and returns the kernels that do nothing but trap in some.
func (c *Container) Trapping() []Hollow {
	on := map[string][]archdb.Code{}
	for _, img := range c.Readable() {
		if contents, err := img.Contents(); err == nil {
			for _, k := range list.Filter(contents.Kernels, func(k Kernel) bool { return k.traps }) {
				on[k.Name] = append(on[k.Name], img.Code)
			}
		}
	}
	return byName(on)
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
	return slices.ContainsFunc(c.Readable(), func(img *Image) bool {
		contents, err := img.Contents()
		return err == nil && slices.Contains(contents.Kernels, Kernel{Name: kernel, isIdle: true})
	})
}

func (c *Contents) isGap(k Kernel) bool {
	return k.Hollow && !slices.Contains(c.markers, k.Name) && !archdb.IsDispatched(k.Name)
}

func (c *Container) emptyKernels() (empty []Hollow, hasBody map[string]bool) {
	emptyOn, hasBody := map[string][]archdb.Code{}, map[string]bool{}
	for _, img := range c.Readable() {
		contents, err := img.Contents()
		if err != nil {
			continue
		}
		for _, name := range contents.marked(Hollowed) {
			emptyOn[name], hasBody[name] = append(emptyOn[name], img.Code), true
		}
		for _, k := range contents.Kernels {
			switch {
			case contents.isGap(k) && slices.Contains(contents.marked(LeftOut), k.Name): // Missing has it
			case contents.isGap(k):
				emptyOn[k.Name] = append(emptyOn[k.Name], img.Code)
			case k.Hollow, k.isIdle:
			case img.Kind == archdb.PTX || decodes(img.Capability):
				hasBody[k.Name] = true
			}
		}
	}
	return byName(emptyOn), hasBody
}

// Missing opens every image of one of the file's containers. It returns the kernels that the host code registers and
// that some images lack, and those that the shim left out, in order of name.
func (f *File) Missing(c *Container) []Hollow {
	var opened []archdb.Code
	presentOn, missingOn := map[string][]archdb.Code{}, map[string][]archdb.Code{}
	for _, img := range c.Readable() {
		if contents, err := img.Contents(); err == nil {
			opened = append(opened, img.Code)
			for _, name := range contents.marked(LeftOut) {
				missingOn[name] = append(missingOn[name], img.Code)
			}
			for _, k := range contents.Kernels {
				presentOn[k.Name] = append(presentOn[k.Name], img.Code)
			}
		}
	}
	for name, present := range presentOn {
		missing := list.Filter(opened, func(code archdb.Code) bool { return !slices.Contains(present, code) })
		if missing != nil && f.registers(name) {
			missingOn[name] = append(missingOn[name], missing...)
		}
	}
	return byName(missingOn)
}

// LacksKernel reports whether the other images of a container show that a kernel is missing from one. It opens
// those only as far as it must. Different containers of a file may be asked at once.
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
		hasCubin := other.Kind == archdb.PTX && slices.Contains(c.Codes(), other.As(archdb.SASS)) // whose names are quicker to read
		if other != img && !hasCubin && slices.ContainsFunc(other.kernelNames(), isMissing) {
			return true, nil
		}
	}
	return false, nil
}

// IsHollowIn reports whether one of the container's images has an empty kernel that has a body in another.
func (c *Container) IsHollowIn(img *Image) bool {
	contents, err := img.Contents()
	isOwn := func(h Hollow) bool { return slices.Contains(h.On, img.Code) }
	if err != nil {
		return false
	}
	mayBe := slices.ContainsFunc(contents.Kernels, contents.isGap) || len(contents.marked(Hollowed)) > 0
	return mayBe && slices.ContainsFunc(c.Hollow(), isOwn)
}

func byName(on map[string][]archdb.Code) []Hollow {
	var all []Hollow
	for _, name := range slices.Sorted(maps.Keys(on)) {
		all = append(all, Hollow{name, archdb.SortedCodes(on[name])})
	}
	return all
}

// registers reports whether the host code holds a kernel's name, by which it asks the driver for that kernel.
func (f *File) registers(kernel string) bool {
	f.readConstants.Do(func() {
		for _, s := range f.constantSections {
			content, _ := readAt(f.r, s.offset, s.size) // what cannot be read names nothing
			f.constants = append(f.constants, content...)
		}
	})
	return bytes.Contains(f.constants, []byte(kernel+"\x00"))
}
