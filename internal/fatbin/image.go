package fatbin

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"archc/archdb"
	"archc/internal/text"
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
	toolkit             archdb.CUDA // of a cubin, once that has been read
	header              span        // of its entry; a bare image has none
	payload, identifier span
	contents            *Contents
	err                 error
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

// IsMarker reports whether the image has no kernels but empty ones without parameters, which libraries launch only to learn
// what the GPU loaded.
func (img *Image) IsMarker() bool {
	if img.Large() {
		return false
	}
	contents, err := img.Contents()
	return err == nil && len(contents.markers) == len(contents.Kernels) && !contents.LeavesOut()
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
	markers []string // hollow kernels without parameters
}

// addKernel notes a kernel of the image.
func (c *Contents) addKernel(k Kernel, hasParameters bool) {
	c.Kernels = append(c.Kernels, k)
	if k.Hollow && !hasParameters {
		c.markers = append(c.markers, k.Name)
	}
}

// Empty reports whether the image defines nothing.
func (c *Contents) Empty() bool { return len(c.Kernels) == 0 && len(c.Others) == 0 }

// Names lists the kernels' names in order.
func (c *Contents) Names() []string {
	names := make([]string, len(c.Kernels))
	for i, k := range c.Kernels {
		names[i] = k.Name
	}
	slices.Sort(names)
	return names
}

// Contents unpacks and reads the image, once.
func (img *Image) Contents() (*Contents, error) {
	if img.contents == nil && img.err == nil {
		if img.contents, img.err = img.open(); img.err != nil {
			img.err = img.damaged(img.err)
		}
	}
	return img.contents, img.err
}

func (img *Image) damaged(cause error) error {
	return &FormatError{img.payload.offset, fmt.Sprintf("the %s image is damaged (%v)", img.Name(), cause)}
}

func (img *Image) open() (*Contents, error) {
	if !img.readable() {
		return nil, errors.New("archc cannot read this kind")
	}
	data, err := img.unpack()
	if err != nil {
		return nil, err
	}
	if img.Kind == archdb.PTX {
		return parsePTX(data)
	}
	return parseCubin(data, img.Capability)
}

// LongestName is where Demangle cuts a name, as nested templates can expand without bound.
const LongestName = 1 << longestNameBits

const longestNameBits = 12

// Demangle writes a kernel's name as C++ does; a name that is not mangled stays as it is.
func Demangle(name string) (readable string) {
	defer func() {
		if recover() != nil {
			readable = name
		}
	}()
	// A device link puts a prefix of its own before the names of static kernels.
	if i := strings.Index(name, "__Z"); i >= 0 && strings.HasPrefix(name, "__nv_static_") {
		name = name[i+1:]
	}
	return demangle.Filter(name, demangle.MaxLength(longestNameBits))
}

// buildInName matches the namespaces that CUB and Thrust name after their version and the architectures, and the one
// that nvcc names after the source.
var buildInName = text.Pattern(`((CUB|THRUST|_V)_\d+_SM[_\d]*(NS)?|_INTERNAL_\w+)::`)

// StableName is a kernel's demangled name without what changes from build to build.
func StableName(mangled string) string {
	name := Demangle(mangled)
	if strings.Contains(name, "_SM_") || strings.Contains(name, "_INTERNAL_") {
		return buildInName().ReplaceAllString(name, "")
	}
	return name
}

// Forget frees what has been read from the container's images.
func (c *Container) Forget() {
	for _, img := range c.Images {
		img.contents = nil
	}
}
