package fatbin

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"archc/archdb"
	"archc/internal/list"
)

// Image is a container's code in one form for one architecture. Its Kind is empty if archc does not know it.
type Image struct {
	archdb.Code
	ISA         archdb.ISA // of PTX
	Compression Compression
	Size        int64 // in the file
	RawSize     int64 // unpacked

	r                   io.ReaderAt
	number              uint16      // the kind, as the entry has it
	abi                 int         // of a cubin
	toolkit             archdb.CUDA // of a cubin, once it has been read
	header              span        // of its entry; a bare image has none
	payload, identifier span
	contents            *Contents // once Contents has been asked
	err                 error     // of reading the contents
}

// Name is sm_75 or compute_90, and for a kind that archc does not know, its number: kind16_100.
func (img *Image) Name() string {
	if img.Kind == "" {
		return fmt.Sprintf("kind%d_%s", img.number, img.Number())
	}
	return img.String()
}

func (img *Image) readable() bool { return img.Kind == archdb.SASS || img.Kind == archdb.PTX }

// Large reports whether the image is too large to be empty, which saves opening it. The empty images that
// nvcc 12.0 to 13.2 write stay under 8 kB, with -G and with a header library's placeholder variables.
func (img *Image) Large() bool { return img.RawSize > 32<<10 }

// IsMarker reports whether all the image's kernels are empty and without parameters. Libraries launch such kernels only
// to learn what the GPU loaded.
func (img *Image) IsMarker() bool {
	if img.Large() {
		return false
	}
	contents, err := img.Contents()
	return err == nil && list.Every(contents.Kernels, contents.isMarker) && !contents.LeavesOut()
}

// Kernel is a __global__ function in one image.
type Kernel struct {
	Name   string // mangled
	Hollow bool   // it does nothing but return or trap, perhaps with a complaint
	isIdle bool   // it is not hollow, but it calls nothing, and changes no memory that outlasts it
	traps  bool   // it is hollow, and has a trap
}

// Contents is what an image defines.
type Contents struct {
	Kernels []Kernel
	Others  []string // device functions and variables

	withoutParameters []string // kernels
	own               []string // kernels that are static, or in a namespace without a name
}

// addKernel notes a kernel of the image.
func (c *Contents) addKernel(k Kernel, hasParameters, isOwn bool) {
	c.Kernels = append(c.Kernels, k)
	if !hasParameters {
		c.withoutParameters = append(c.withoutParameters, k.Name)
	}
	if isOwn {
		c.own = append(c.own, k.Name)
	}
}

// isMarker reports whether a kernel is hollow and has no parameters.
func (c *Contents) isMarker(k Kernel) bool {
	return k.Hollow && slices.Contains(c.withoutParameters, k.Name)
}

// judgeAgain replaces what is known of the kernels with what their PTX from -G shows.
func (c *Contents) judgeAgain(debug routines) {
	for i, k := range c.Kernels {
		if again, found := debug.kernel(k.Name); found {
			c.Kernels[i] = again
		}
	}
}

// Empty reports whether the image defines nothing.
func (c *Contents) Empty() bool { return len(c.Kernels) == 0 && len(c.Others) == 0 }

// Names lists the kernels' names in order.
func (c *Contents) Names() []string {
	names := list.Map(c.Kernels, func(k Kernel) string { return k.Name })
	slices.Sort(names)
	return names
}

// Contents unpacks and reads the image, once.
func (img *Image) Contents() (*Contents, error) {
	if img.contents == nil && img.err == nil {
		if img.contents, img.err = guarded(img.open); img.err != nil {
			img.err = img.damaged(img.err)
		}
	}
	return img.contents, img.err
}

func (img *Image) damaged(cause error) error {
	return damageAt(img.payload.offset, "the %s image is damaged (%v)", img.Name(), cause)
}

func (img *Image) open() (contents *Contents, err error) {
	if !img.readable() {
		return nil, errors.New("archc cannot read this kind")
	}
	err = img.withUnpacked(func(data []byte) (err error) {
		if img.Kind == archdb.PTX {
			contents, err = parsePTX(data)
			return err
		}
		img.noteToolkit(data)
		contents, err = parseCubin(data, img.Capability)
		return err
	})
	return contents, err
}
