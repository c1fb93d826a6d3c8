package fatbin

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"

	"archc/archdb"
)

// readBare presents a cubin or a PTX text as a container of one image.
func readBare(r io.ReaderAt, s span, head []byte) (*Container, error) {
	img := &Image{Size: s.size, RawSize: s.size, r: r, payload: s}
	if isCubin(head) {
		img.Kind = archdb.SASS
		img.abi = int(head[elfABIAt])
		content, err := img.unpack()
		if err == nil {
			img.Arch, err = cubinArch(content)
		}
		if err != nil {
			return nil, fmt.Errorf("the cubin is damaged: %w", err)
		}
	} else {
		img.Kind = archdb.PTX
		img.ISA, img.Arch, _ = ptxHeader(head)
	}
	// No header gives its length, so only reading it shows that it is whole.
	if _, err := img.Contents(); err != nil {
		return nil, err
	}
	return &Container{Offset: s.offset, Size: s.size, Bare: true, Images: []*Image{img}, r: r}, nil
}

// withKernels is readBare among other data. Compilers hold scraps of PTX and cubins of helper functions, which they do
// not load, so only what has a real kernel counts.
func withKernels(r io.ReaderAt, s span, head []byte) *Container {
	if c, err := readBare(r, s, head); err == nil && !c.Images[0].IsMarker() && len(c.Kernels()) > 0 {
		return c
	}
	return nil
}

// bareCubins takes a cubin to end with the later of its two tables of headers, as all do that ptxas and nvlink write.
var bareCubins = finder{elfMagic, func(r io.ReaderAt, at, limit int64) *Container {
	head, err := span{at, elfHeaderSize}.read(r)
	if err != nil || !isCubin(head) {
		return nil
	}
	var h elf.Header64
	_, _ = binary.Decode(head, le, &h) // it has that size
	room := uint64(min(limit-at, maxImageSize))
	sectionsEnd := min(h.Shoff, room) + uint64(h.Shnum)*uint64(h.Shentsize)
	segmentsEnd := min(h.Phoff, room) + uint64(h.Phnum)*uint64(h.Phentsize)
	size := max(sectionsEnd, segmentsEnd)
	if size > room {
		return nil
	}
	return withKernels(r, span{at, int64(size)}, head)
}}

const ptxSign = ".version "

// barePTX finds PTX that a program holds as a string.
var barePTX = finder{ptxSign, func(r io.ReaderAt, at, limit int64) *Container {
	const headerRoom = 512
	head, _ := span{at, min(headerRoom, limit-at)}.read(r)
	if _, _, ok := ptxHeader(head); !ok {
		return nil
	}
	return withKernels(r, span{at, int64(ptxLength(textAt(r, at, limit)))}, head)
}}

// textAt reads up to the end of a C string, or to the start of another PTX text.
func textAt(r io.ReaderAt, at, limit int64) []byte {
	for size := int64(4 << 10); ; size *= 2 {
		text, err := span{at, min(size, limit-at)}.read(r)
		if err != nil {
			return nil
		}
		own, _, isEnded := bytes.Cut(text, []byte{0})
		own, _, hasNext := bytes.Cut(own, []byte("\n"+ptxSign))
		if isEnded || hasNext || size >= min(limit-at, maxImageSize) {
			return own
		}
	}
}
