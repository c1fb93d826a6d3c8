package fatbin

import (
	"encoding/binary"
	"io"

	"archc/archdb"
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

// readContainer reads the headers of the container at offset, which must end by limit.
func readContainer(r io.ReaderAt, offset, limit int64) (*Container, error) {
	var header [entryHeaderSize]byte
	at := offset + containerHeaderSize
	if at > limit {
		return nil, damageAt(offset, "a container's header is cut short")
	}
	if err := readFull(r, header[:containerHeaderSize], offset); err != nil {
		return nil, err
	}
	magic, size := header[:len(containerMagic)], le.Uint64(header[len(containerMagic):])
	switch {
	case string(magic) != containerMagic:
		return nil, damageAt(offset, "no fatbin container that archc knows (% x)", magic)
	case size > uint64(limit-at):
		return nil, damageAt(offset, "a container of %d bytes is cut short", size)
	}
	c := &Container{Offset: offset, Size: containerHeaderSize + int64(size), r: r}
	for end := offset + c.Size; at < end; {
		if end-at < entryHeaderSize || len(c.Images) >= maxImages {
			return nil, damageAt(at, "an image's header does not fit its container")
		}
		if err := readFull(r, header[:], at); err != nil {
			return nil, err
		}
		img, err := parseEntry(header[:], at, end)
		if err != nil {
			return nil, err
		}
		img.r = r
		c.Images = append(c.Images, img)
		at += img.Size
	}
	return c, nil
}

// parseEntry reads the header h of the entry at an offset, in a container that ends at end.
func parseEntry(h []byte, at, end int64) (*Image, error) {
	headerSize, packed, arch := field32(h, headerSizeAt), field32(h, packedSizeAt), field32(h, archAt)
	padded := le.Uint64(h[paddedSizeAt:])
	payload := span{at + headerSize, int64(padded)}
	if headerSize < entryHeaderSize || !payload.fitsIn(end) || packed > payload.size {
		return nil, damageAt(at, "an image of %d+%d bytes does not fit its container", headerSize, padded)
	}
	major, minor := int(le.Uint16(h[versionAt+2:])), int(le.Uint16(h[versionAt:]))
	img := &Image{
		Size:    headerSize + payload.size,
		RawSize: payload.size,
		number:  le.Uint16(h),
		abi:     minor,
		header:  span{at, headerSize},
		payload: payload,
	}
	img.Kind = kinds[img.number]
	if isPlausible := 10 <= arch && arch <= 999; img.Kind != "" && !isPlausible {
		return nil, damageAt(at, "an image has the architecture %d", arch)
	}
	img.Capability = archdb.Capability(arch % 1000)
	if img.Kind == archdb.PTX {
		img.ISA = archdb.NewISA(major, minor)
	}
	img.Suffix, img.Compression = parseFlags(le.Uint64(h[flagsAt:]))
	if img.Compression != "" {
		img.payload.size = packed
		img.RawSize = int64(min(le.Uint64(h[rawSizeAt:]), 1<<62))
	}
	const longestName = 4096
	if name := spanIn(h, identifierAt); name.size <= longestName && name.fitsIn(headerSize) {
		img.identifier = span{at + name.offset, name.size}
	}
	return img, nil
}

func parseFlags(flags uint64) (suffix archdb.Suffix, compression Compression) {
	switch {
	case flags&flagSpecific != 0:
		suffix = archdb.Specific
	case flags&flagFamily != 0:
		suffix = archdb.Family
	}
	switch {
	case flags&flagZstd != 0:
		compression = Zstd
	case flags&flagLZ4 != 0:
		compression = LZ4
	case flags&flagZlib != 0:
		compression = Zlib
	}
	return suffix, compression
}

func field32(header []byte, at int64) int64 { return int64(le.Uint32(header[at:])) }

// spanIn reads two fields that locate something within an entry's header: its offset and its length.
func spanIn(header []byte, at int64) span { return span{field32(header, at), field32(header, at+4)} }
