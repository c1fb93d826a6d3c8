package fatbin

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"

	"archc/archdb"
	"archc/internal/list"
)

// Container holds one source file's device code, in every form that was built. The driver picks one image
// from each container. A Container and its images are not safe for concurrent use.
type Container struct {
	Offset, Size int64
	Section      string
	Relocatable  bool // needs a device link
	DeviceLinked bool // made by a device link
	Embedded     bool // it lies among other data, so the program loads it itself
	Bare         bool // a cubin or PTX text, with no container around it
	Images       []*Image

	r       io.ReaderAt
	toolkit *archdb.CUDA // once Toolkit has been asked
	hash    Hash
	hasCode *bool // once HoldsCode has been asked
}

// Hash identifies a container by its bytes, which a host link leaves as they are.
type Hash string

// Hash reads the whole container, once.
func (c *Container) Hash() (Hash, error) {
	if c.hash != "" {
		return c.hash, nil
	}
	h := sha256.New()
	if _, err := io.CopyN(h, io.NewSectionReader(c.r, c.Offset, c.Size), c.Size); err != nil {
		return "", err
	}
	c.hash = Hash(hex.EncodeToString(h.Sum(nil)[:16]))
	return c.hash, nil
}

// Codes names the images whose kind is known.
func (c *Container) Codes() []archdb.Code {
	var codes []archdb.Code
	for _, img := range c.Images {
		if img.Kind != "" {
			codes = append(codes, img.Code)
		}
	}
	return codes
}

// Readable lists the images that can be opened, smallest first.
func (c *Container) Readable() []*Image {
	images := list.Filter(c.Images, (*Image).readable)
	slices.SortStableFunc(images, func(a, b *Image) int { return cmp.Compare(a.RawSize, b.RawSize) })
	return images
}

// HoldsCode reports whether anything in the container has to run. A link stub and a source without kernels
// hold nothing. What cannot be read is taken to hold code.
func (c *Container) HoldsCode() bool {
	if c.hasCode == nil {
		c.hasCode = new(c.findCode())
	}
	return *c.hasCode
}

func (c *Container) findCode() bool {
	readable := c.Readable()
	if len(readable) == 0 {
		return len(c.Images) > 0
	}
	return slices.ContainsFunc(readable, (*Image).Large) || slices.ContainsFunc(readable, func(img *Image) bool {
		contents, err := img.Contents()
		return err != nil || !contents.Empty()
	})
}

// Kernels names the container's kernels as the compiler mangled them, in order, from its smallest cubin that has any.
func (c *Container) Kernels() []string {
	images := c.Readable()
	isSASS := func(img *Image) bool { return img.Kind == archdb.SASS }
	for _, img := range slices.Concat(list.Filter(images, isSASS), images) { // PTX has to be read whole
		if names := img.kernelsBut(nil); len(names) > 0 {
			return names
		}
	}
	return nil
}

// HasOwnKernel reports whether any of some kernels is static or in a namespace without a name. No other source can have
// that kernel, whatever names its own have.
func (c *Container) HasOwnKernel(kernels []string) bool {
	for _, contents := range c.opened {
		if len(contents.Kernels) > 0 {
			return slices.ContainsFunc(contents.own, func(name string) bool { return slices.Contains(kernels, name) })
		}
	}
	return false
}

// Source is the name that -lineinfo and -G leave in a container, if any.
func (c *Container) Source() string {
	for _, img := range c.Images {
		if img.identifier.size > 0 && !c.DeviceLinked {
			name, _ := img.identifier.read(c.r)
			return string(bytes.TrimRight(name, "\x00"))
		}
	}
	return ""
}

// With returns the container as it would be judged with only some of its images.
func (c *Container) With(images []*Image) *Container {
	fewer := *c
	fewer.Images = images
	fewer.toolkit, fewer.hasCode = nil, nil
	return &fewer
}

// Forget frees what has been read from the container's images.
func (c *Container) Forget() {
	for _, img := range c.Images {
		img.contents = nil
	}
}
