package fatbin

import (
	"bytes"
	"cmp"
	"slices"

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
// toolkit.
func (c *Container) ToolkitOf(img *Image) archdb.CUDA {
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
	for start := range img.starts() {
		img.noteToolkit(start)
		break
	}
	return img.toolkit
}

// noteToolkit looks for the toolkit in the start of a cubin, or in all of it.
func (img *Image) noteToolkit(start []byte) {
	switch {
	case img.toolkit != 0, !isCubin(start):
	case start[elfABIAt] > lastABIWithVersion:
		img.toolkit = toolkitNamedIn(start)
	default:
		if v := int(le.Uint32(start[elfVersionAt:])); v >= 50 && v < 1000 {
			img.toolkit = archdb.NewCUDA(v/10, v%10)
		}
	}
}

// noteLength is enough for the words of a note and the version after them.
const noteLength = 64

// toolkitNamedIn finds a note by its words, and returns zero if there is none.
func toolkitNamedIn(data []byte) (v archdb.CUDA) {
	_, rest, _ := bytes.Cut(data, []byte("Cuda compilation tools, release "))
	if version, _, isWhole := bytes.Cut(rest[:min(len(rest), 8)], []byte(",")); isWhole {
		v, _ = archdb.ParseCUDA(string(version))
	}
	return v
}

// toolkitInNote looks near the start first, so that the code need not be unpacked.
func (img *Image) toolkitInNote() archdb.CUDA {
	if img.toolkit != 0 {
		return img.toolkit
	}
	searched := 0
	for start := range img.starts() {
		if img.toolkit = toolkitNamedIn(start[max(0, searched-noteLength):]); img.toolkit != 0 {
			break
		}
		searched = len(start)
	}
	return img.toolkit
}

// Runtime returns the CUDA version that a file as a whole belongs to, or zero. Its own name or that of a library which
// it needs may tell. Else it has the runtime linked in, and that is as new as the newest of its containers. The first
// call must not overlap with other work on the containers.
func (f *File) Runtime() archdb.CUDA {
	f.findRuntime.Do(func() {
		linksRuntime := false
		for _, name := range append(slices.Clip(f.Needs), f.Soname) {
			version := archdb.VersionOf("cudart", name)
			linksRuntime = linksRuntime || version != 0
			f.runtime = max(f.runtime, version, archdb.MajorOf(name))
		}
		if linksRuntime || !f.Linked {
			return
		}
		for _, c := range f.Containers {
			if !c.Embedded {
				f.runtime = max(f.runtime, c.Toolkit())
			}
		}
	})
	return f.runtime
}
