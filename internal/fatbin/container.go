// Package fatbin finds the device code in a file: its containers, and the images in each. It walks headers
// only; a payload is read when a caller asks what is in it. It knows no policy, and never trusts a size.
package fatbin

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"archc/archdb"
	"archc/internal/list"
)

// The layout, all little-endian. A container is a header and a run of entries; an entry is a header, whose
// size varies, and a padded payload.
const (
	containerMagic      = "\x50\xed\x55\xba\x01\x00\x10\x00" // magic, version 1, header size 16
	containerHeaderSize = 16
	entryHeaderSize     = 64 // the part that every entry has

	kindPTX   = 1
	kindCubin = 2
	kindLTO   = 8

	flagZlib     = 0x1000
	flagLZ4      = 0x2000
	flagZstd     = 0x8000
	flagSpecific = 0x100000
	flagFamily   = 0x200000

	maxImages = 2_000_000 // in one file; cuFFT has about 24,000
)

// Where an entry's header has its fields.
const (
	headerSizeAt = 0x04
	paddedSizeAt = 0x08
	packedSizeAt = 0x10 // zero if it is not packed
	extraAt      = 0x14 // locates an offset and a length: of ptxas's options in PTX, and of .nv.compat in a cubin
	versionAt    = 0x18
	archAt       = 0x1c
	identifierAt = 0x20 // an offset and a length
	flagsAt      = 0x28
	rawSizeAt    = 0x38

	flagsOfOrigin = 0xff // 64 bits, debugging, the producer and the host's system
	flagHasCompat = 0x1000000
)

var (
	le    = binary.LittleEndian
	kinds = map[uint16]archdb.Kind{kindPTX: archdb.PTX, kindCubin: archdb.SASS, kindLTO: archdb.LTO}
)

// FormatError says where a file stops making sense.
type FormatError struct {
	Offset int64
	What   string
}

func (e *FormatError) Error() string { return fmt.Sprintf("%s at offset %#x", e.What, e.Offset) }

// Container holds one source file's device code, in every form that was built. The driver picks one image
// from each container. A Container and its images are not safe for concurrent use.
type Container struct {
	Offset, Size int64
	Section      string
	Relocatable  bool // needs a device link
	DeviceLinked bool // made by one
	Embedded     bool // it lies among other data, so the program loads it itself
	Bare         bool // a cubin or PTX text, with no container around it
	Images       []*Image

	r       io.ReaderAt
	toolkit *archdb.CUDA
	hash    Hash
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
		if names := img.kernelNames(); len(names) > 0 {
			return names
		}
	}
	return nil
}

// Source is the name that -lineinfo and -G leave in a container, if any.
func (c *Container) Source() string {
	for _, img := range c.Images {
		if img.identifier.size > 0 && !c.DeviceLinked {
			name, _ := readAt(c.r, img.identifier.offset, img.identifier.size)
			return string(bytes.TrimRight(name, "\x00"))
		}
	}
	return ""
}

type span struct{ offset, size int64 }

func (s span) end() int64 { return s.offset + s.size }

// readContainer reads the container at offset, which must end by limit.
func readContainer(r io.ReaderAt, offset, limit int64) (*Container, error) {
	var header [entryHeaderSize]byte
	if limit-offset < containerHeaderSize {
		return nil, &FormatError{offset, "a container's header is cut short"}
	}
	if err := readFull(r, header[:containerHeaderSize], offset); err != nil {
		return nil, err
	}
	if string(header[:len(containerMagic)]) != containerMagic {
		return nil, &FormatError{offset, fmt.Sprintf("no fatbin container that archc knows (% x)", header[:len(containerMagic)])}
	}
	size := le.Uint64(header[8:])
	if size > uint64(limit-offset-containerHeaderSize) {
		return nil, &FormatError{offset, fmt.Sprintf("a container of %d bytes is cut short", size)}
	}
	c := &Container{Offset: offset, Size: containerHeaderSize + int64(size), r: r}
	for at, end := offset+containerHeaderSize, offset+c.Size; at < end; {
		if end-at < entryHeaderSize || len(c.Images) >= maxImages {
			return nil, &FormatError{at, "an image's header does not fit its container"}
		}
		if err := readFull(r, header[:], at); err != nil {
			return nil, err
		}
		img, next, err := parseEntry(header[:], at, end)
		if err != nil {
			return nil, err
		}
		img.r = r
		c.Images, at = append(c.Images, img), next
	}
	return c, nil
}

func parseEntry(h []byte, at, end int64) (img *Image, next int64, err error) {
	headerSize, padded, packed := uint64(le.Uint32(h[headerSizeAt:])), le.Uint64(h[paddedSizeAt:]), uint64(le.Uint32(h[packedSizeAt:]))
	room, arch, flags := uint64(end-at), le.Uint32(h[archAt:]), le.Uint64(h[flagsAt:])
	if headerSize < entryHeaderSize || headerSize > room || padded > room-headerSize || packed > padded {
		return nil, 0, &FormatError{at, fmt.Sprintf("an image of %d+%d bytes does not fit its container", headerSize, padded)}
	}
	img = &Image{
		number:  le.Uint16(h),
		Size:    int64(headerSize + padded),
		RawSize: int64(padded),
		header:  span{at, int64(headerSize)},
		payload: span{at + int64(headerSize), int64(padded)},
	}
	img.Kind = kinds[img.number]
	if img.Kind != "" && (arch < 10 || arch > 999) {
		return nil, 0, &FormatError{at, fmt.Sprintf("an image has the architecture %d", arch)}
	}
	img.Capability = archdb.Capability(arch % 1000)
	switch {
	case flags&flagSpecific != 0:
		img.Suffix = archdb.Specific
	case flags&flagFamily != 0:
		img.Suffix = archdb.Family
	}
	major, minor := int(le.Uint16(h[versionAt+2:])), int(le.Uint16(h[versionAt:]))
	if img.Kind == archdb.PTX {
		img.ISA = archdb.NewISA(major, minor)
	}
	img.abi = minor
	switch {
	case flags&flagZstd != 0:
		img.Compression = Zstd
	case flags&flagLZ4 != 0:
		img.Compression = LZ4
	case flags&flagZlib != 0:
		img.Compression = Zlib
	}
	if img.Compression != "" {
		img.payload.size, img.RawSize = int64(packed), int64(min(le.Uint64(h[rawSizeAt:]), 1<<62))
	}
	const longestName = 4096
	if offset, n := uint64(le.Uint32(h[identifierAt:])), uint64(le.Uint32(h[identifierAt+4:])); n <= longestName && offset+n <= headerSize {
		img.identifier = span{at + int64(offset), int64(n)}
	}
	return img, at + img.Size, nil
}

func readFull(r io.ReaderAt, p []byte, offset int64) error {
	if n, err := r.ReadAt(p, offset); n < len(p) {
		return &FormatError{offset, fmt.Sprintf("the file is cut short (%v)", err)}
	}
	return nil
}

// readAt reads a span whose size has been checked against the file's.
func readAt(r io.ReaderAt, offset, size int64) ([]byte, error) {
	p := make([]byte, size)
	return p, readFull(r, p, offset)
}
