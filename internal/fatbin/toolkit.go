package fatbin

import (
	"bytes"
	"cmp"

	"archc/archdb"
)

// Toolkit returns the version that built the container, or zero if its bytes do not say. A cubin is asked
// first: PTX written by hand may claim any version.
func (c *Container) Toolkit() archdb.CUDA {
	if c.toolkit == nil {
		v := c.findToolkit()
		c.toolkit = &v
	}
	return *c.toolkit
}

func (c *Container) findToolkit() archdb.CUDA {
	var fromPTX, atLeast archdb.CUDA
	var smallest *Image // of the cubins
	for _, img := range c.Readable() {
		switch {
		case img.Kind == archdb.PTX:
			fromPTX = max(fromPTX, img.ISA.CUDA())
			continue
		case img.abi <= lastABIWithVersion:
			if v := img.toolkitInHeader(); v != 0 {
				return v
			}
		case img.Capability < firstCapabilityOfABI8:
			atLeast = firstToolkitAllABI8
		}
		if smallest == nil {
			smallest = img
			first, _ := img.Toolkits()
			atLeast = max(atLeast, first)
		}
	}
	if fromPTX < atLeast { // the cubins show that the PTX is from an older toolkit
		fromPTX = 0
	}
	switch {
	case smallest == nil:
		return fromPTX
	case smallest.Large() && fromPTX != 0: // which spares unpacking it
		return fromPTX
	}
	return cmp.Or(smallest.toolkitInNote(), fromPTX)
}

// ToolkitOf returns the version that built one of the container's images, or zero. The images need not all be from one
// toolkit. A cubin of ABI 8 names its toolkit only in a note. Unless exact is set, a large cubin is not unpacked for
// the note, and is taken to be from the container's toolkit if that toolkit can have made it.
func (c *Container) ToolkitOf(img *Image, exact bool) archdb.CUDA {
	switch {
	case img.Kind == archdb.PTX:
		return img.ISA.CUDA()
	case img.abi <= lastABIWithVersion:
		return img.toolkitInHeader()
	}
	atLeast, _ := img.Toolkits()
	if img.Capability < firstCapabilityOfABI8 {
		atLeast = firstToolkitAllABI8
	}
	if !exact && img.Large() && c.Toolkit() >= atLeast {
		return c.Toolkit()
	}
	if v := img.toolkitInNote(); v != 0 {
		return v
	}
	return max(c.Toolkit(), atLeast)
}

// toolkitInHeader reads e_version, which is 118 for CUDA 11.8.
func (img *Image) toolkitInHeader() archdb.CUDA {
	if img.toolkit != 0 {
		return img.toolkit
	}
	head := img.prefix(elfHeaderSize, &scratch{})
	if !isCubin(head) || head[elfABIAt] > lastABIWithVersion {
		return 0
	}
	if v := int(le.Uint32(head[elfVersionAt:])); v >= 50 && v < 1000 {
		img.toolkit = archdb.NewCUDA(v/10, v%10)
	}
	return img.toolkit
}

// toolkitInNote finds the note by its words, near the start, so that the code need not be unpacked.
func (img *Image) toolkitInNote() archdb.CUDA {
	if img.toolkit != 0 {
		return img.toolkit
	}
	for start := range img.starts() {
		_, rest, _ := bytes.Cut(start, []byte("Cuda compilation tools, release "))
		if version, _, isWhole := bytes.Cut(rest[:min(len(rest), 8)], []byte(",")); isWhole {
			img.toolkit, _ = archdb.ParseCUDA(string(version))
			break
		}
	}
	return img.toolkit
}
