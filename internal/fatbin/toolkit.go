package fatbin

import (
	"bytes"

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
	var smallest *Image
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
		if first, _ := img.Toolkits(); smallest == nil {
			smallest, atLeast = img, max(atLeast, first)
		}
	}
	if smallest != nil && (fromPTX < atLeast || fromPTX == 0 || !smallest.Large()) {
		if v := smallest.toolkitInNote(); v != 0 {
			return v
		}
	}
	if fromPTX < atLeast {
		return 0
	}
	return fromPTX
}

// ToolkitOf returns the version that built one of the container's images, which need not be that of the others, or zero.
// A cubin of ABI 8 says it only in a note. Unless exact is set, a large one is not unpacked for that, and is taken to be
// from the container's toolkit if that can have made it.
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

func (img *Image) toolkitInHeader() archdb.CUDA {
	if img.toolkit == 0 {
		img.toolkit = toolkitInHeader(img.prefix(elfHeaderSize, &scratch{}))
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
