package fatbin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"archc/archdb"
)

// Join returns a container of some entries.
func Join(entries ...*io.SectionReader) (container io.Reader, size int64) {
	parts := []io.Reader{nil} // the header, once the size is known
	for _, e := range entries {
		parts = append(parts, io.NewSectionReader(e, 0, e.Size()))
		size += e.Size()
	}
	parts[0] = bytes.NewReader(le.AppendUint64([]byte(containerMagic), uint64(size)))
	return io.MultiReader(parts...), containerHeaderSize + size
}

// Entry returns the image as its container stores it.
func (img *Image) Entry() *io.SectionReader {
	return io.NewSectionReader(img.r, img.header.offset, img.Size)
}

// Unpack returns the cubin or the text, perhaps with the zeros that pad it.
func (img *Image) Unpack() ([]byte, error) {
	data, err := img.unpack()
	if err != nil {
		return nil, img.damaged(err)
	}
	return data, nil
}

// Repack returns the image's entry with another compression. An image that this would not shrink is left unpacked.
func (img *Image) Repack(with Compression) ([]byte, error) {
	header, err := img.header.read(img.r)
	if err != nil {
		return nil, err
	}
	data, err := img.Unpack()
	if err != nil {
		return nil, err
	}
	return entryOf(header, data, with), nil
}

// Options returns what nvcc noted beside PTX for whatever assembles it. The options come from the file, so they may be
// anything.
func (img *Image) Options() (string, error) {
	header, err := img.header.read(img.r)
	if err != nil {
		return "", err
	}
	at := field32(header, extraAt)
	if at == 0 {
		return "", nil
	}
	if at+8 <= img.header.size {
		if options := spanIn(header, at); options.fitsIn(img.header.size) {
			return string(bytes.TrimRight(header[options.offset:options.end()], "\x00")), nil
		}
	}
	return "", img.damaged(errors.New("its options lie outside its header"))
}

// NewEntry returns the entry that fatbinary would write for a cubin. It takes the source's name and the host's flags
// from origin.
func NewEntry(cubin []byte, arch archdb.Arch, origin *Image, with Compression) ([]byte, error) {
	model, err := origin.header.read(origin.r)
	if err != nil {
		return nil, err
	}
	f, err := openCubin(cubin)
	if err != nil {
		return nil, fmt.Errorf("the new %s cubin cannot be read: %w", arch, err)
	}
	const entryVersion = 0x0101
	header := make([]byte, entryHeaderSize)
	flags := le.Uint64(model[flagsAt:]) & flagsOfOrigin
	flags |= map[archdb.Suffix]uint64{archdb.Specific: flagSpecific, archdb.Family: flagFamily}[arch.Suffix]
	if name := origin.identifier; name.size > 0 {
		putSpan(header, identifierAt, len(header), int(name.size))
		header = padded(slices.Concat(header, model[name.offset-origin.header.offset:][:name.size], []byte{0}))
	}
	if arch.Capability >= firstCapabilityOfABI8 {
		const spanSize = 8
		compat := f.named(".nv.compat").content
		extra := len(header)
		le.PutUint32(header[extraAt:], uint32(extra))
		header = padded(slices.Concat(header, make([]byte, spanSize+1), compat))
		putSpan(header, extra, extra+spanSize, len(compat))
		flags |= flagHasCompat
	}
	le.PutUint32(header, entryVersion<<16|kindCubin)
	le.PutUint32(header[headerSizeAt:], uint32(len(header)))
	le.PutUint32(header[versionAt:], 1<<16|uint32(cubin[elfABIAt]))
	le.PutUint32(header[archAt:], uint32(arch.Capability))
	le.PutUint64(header[flagsAt:], flags)
	return entryOf(header, cubin, with), nil
}

// putSpan writes what spanIn reads.
func putSpan(header []byte, at, offset, size int) {
	le.PutUint32(header[at:], uint32(offset))
	le.PutUint32(header[at+4:], uint32(size))
}

// padded adds zeros up to a multiple of 8 bytes.
func padded(data []byte) []byte { return append(data, make([]byte, -len(data)&7)...) }

// entryOf completes a header with the sizes and the compression, and puts the payload behind it.
func entryOf(header, data []byte, with Compression) []byte {
	payload, flag := compress(data, with)
	packedSize, rawSize := len(payload), len(data)
	if packedSize == 0 || packedSize >= rawSize { // it is stored as it is
		payload, flag = data, 0
		packedSize, rawSize = 0, 0
	}
	padding := make([]byte, -len(payload)&7)
	le.PutUint64(header[paddedSizeAt:], uint64(len(payload)+len(padding)))
	le.PutUint32(header[packedSizeAt:], uint32(packedSize))
	le.PutUint64(header[flagsAt:], le.Uint64(header[flagsAt:])&^(flagZlib|flagLZ4|flagZstd)|flag)
	le.PutUint64(header[rawSizeAt:], uint64(rawSize))
	return slices.Concat(header, payload, padding)
}

// zstdEncoders write frames as NVIDIA's are: one segment that states its size, and no checksum.
var zstdEncoders = sync.Pool{New: func() any {
	e, _ := zstd.NewWriter(nil, // these options are valid
		zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false), zstd.WithSingleSegment(true))
	return e
}}

func compress(data []byte, with Compression) (packed []byte, flag uint64) {
	switch with {
	case Zstd:
		e, _ := zstdEncoders.Get().(*zstd.Encoder)
		defer zstdEncoders.Put(e)
		return e.EncodeAll(data, make([]byte, 0, len(data)/8)), flagZstd
	case LZ4:
		packed = make([]byte, len(data))
		n, _ := lz4.CompressBlockHC(data, packed, lz4Attempts, nil, nil) // it fails only for data that would grow
		return packed[:n], flagLZ4
	}
	return nil, 0
}

// lz4Attempts is how many earlier places are tried for each match. More gain little, and take far longer.
const lz4Attempts = 16
