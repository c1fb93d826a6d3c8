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
	parts := []io.Reader{nil}
	for _, e := range entries {
		parts, size = append(parts, io.NewSectionReader(e, 0, e.Size())), size+e.Size()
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
	header, err := readAt(img.r, img.header.offset, img.header.size)
	if err != nil {
		return nil, err
	}
	data, err := img.Unpack()
	if err != nil {
		return nil, err
	}
	return entryOf(header, data, with), nil
}

// Options returns what nvcc noted beside PTX for whatever assembles it. They come from the file, so they may be anything.
func (img *Image) Options() (string, error) {
	header, err := readAt(img.r, img.header.offset, img.header.size)
	if err != nil {
		return "", err
	}
	at := uint64(le.Uint32(header[extraAt:]))
	if at == 0 {
		return "", nil
	}
	if size := uint64(len(header)); at+8 <= size {
		if start, n := uint64(le.Uint32(header[at:])), uint64(le.Uint32(header[at+4:])); start+n <= size {
			return string(bytes.TrimRight(header[start:][:n], "\x00")), nil
		}
	}
	return "", img.damaged(errors.New("its options lie outside its header"))
}

// NewEntry returns the entry that fatbinary would write for a cubin. The source's name and the host's flags are those of origin.
func NewEntry(cubin []byte, arch archdb.Arch, origin *Image, with Compression) ([]byte, error) {
	model, err := readAt(origin.r, origin.header.offset, origin.header.size)
	if err != nil {
		return nil, err
	}
	compat, err := guarded(func() ([]byte, error) {
		f, err := openCubin(slices.Clone(cubin))
		if err != nil {
			return nil, err
		}
		return sectionBytes(cubin, f.Section(".nv.compat")), nil
	})
	if err != nil {
		return nil, fmt.Errorf("the new %s cubin cannot be read: %w", arch, err)
	}
	const entryVersion = 0x0101
	header := make([]byte, entryHeaderSize)
	flags := le.Uint64(model[flagsAt:])&flagsOfOrigin | map[archdb.Suffix]uint64{archdb.Specific: flagSpecific, archdb.Family: flagFamily}[arch.Suffix]
	if name := origin.identifier; name.size > 0 {
		header = withText(header, identifierAt, model[name.offset-origin.header.offset:][:name.size])
	}
	if arch.Capability >= firstCapabilityOfABI8 {
		pair := len(header)
		header = append(header, make([]byte, 8)...)
		le.PutUint32(header[extraAt:], uint32(pair))
		header = padded(slices.Concat(header, []byte{0}, compat))
		le.PutUint32(header[pair:], uint32(pair+8))
		le.PutUint32(header[pair+4:], uint32(len(compat)))
		flags |= flagHasCompat
	}
	le.PutUint32(header, entryVersion<<16|kindCubin)
	le.PutUint32(header[headerSizeAt:], uint32(len(header)))
	le.PutUint32(header[versionAt:], 1<<16|uint32(cubin[elfABIAt]))
	le.PutUint32(header[archAt:], uint32(arch.Capability))
	le.PutUint64(header[flagsAt:], flags)
	return entryOf(header, cubin, with), nil
}

// withText appends a C string to a header, and notes its offset and length in a field.
func withText(header []byte, field int, text []byte) []byte {
	le.PutUint32(header[field:], uint32(len(header)))
	le.PutUint32(header[field+4:], uint32(len(text)))
	return padded(slices.Concat(header, text, []byte{0}))
}

func padded(data []byte) []byte { return append(data, make([]byte, -len(data)&7)...) }

// entryOf completes a header with the sizes and the compression, and puts the payload behind it.
func entryOf(header, data []byte, with Compression) []byte {
	payload, flag, packedSize, rawSize := data, uint64(0), 0, 0
	if packed, packedFlag := compress(data, with); len(packed) > 0 && len(packed) < len(data) {
		payload, flag, packedSize, rawSize = packed, packedFlag, len(packed), len(data)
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
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1), // these options are valid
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
