package fatbin

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Compression is how an image is packed; empty if it is not.
type Compression string

// The compressions that nvcc has used.
const (
	LZ4  Compression = "lz4"
	Zstd Compression = "zstd"
	Zlib Compression = "zlib"
)

const (
	maxImageSize = 2 << 30
	maxLZ4Ratio  = 255
)

// maxRatios are the most that each compression can shrink anything by.
var maxRatios = map[Compression]int64{LZ4: maxLZ4Ratio, Zlib: 1032, Zstd: 32 << 10}

var zstdDecoders = sync.Pool{New: func() any { return newZstdDecoder() }}

func newZstdDecoder() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, // these options are valid
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<28), zstd.WithDecodeAllCapLimit(true))
	return d
}

func (img *Image) stored() *io.SectionReader {
	return io.NewSectionReader(img.r, img.payload.offset, img.payload.size)
}

// unpack returns the image in memory of its own.
func (img *Image) unpack() ([]byte, error) {
	size, err := img.roomToUnpack()
	if err != nil {
		return nil, err
	}
	return img.unpackInto(make([]byte, size))
}

// withUnpacked calls use with the whole image, which lasts only for that call. use must not unpack another in this way.
func (img *Image) withUnpacked(use func(data []byte) error) error {
	size, err := img.roomToUnpack()
	if err != nil {
		return err
	}
	room, err := rooms.borrow(size)
	if err != nil {
		return fmt.Errorf("there is no memory to unpack it: %w", err)
	}
	defer rooms.giveBack(room)
	data, err := img.unpackInto(room)
	if err != nil {
		return err
	}
	return use(data)
}

// roomToUnpack returns how many bytes the image takes packed and unpacked together, if its claim can be true.
func (img *Image) roomToUnpack() (int, error) {
	switch {
	case img.RawSize > maxImageSize:
		return 0, fmt.Errorf("it claims %d bytes, and the limit is %d", img.RawSize, int64(maxImageSize))
	case img.Compression == "":
		return int(img.RawSize), nil
	case img.RawSize > img.payload.size*maxRatios[img.Compression]:
		return 0, img.wrongSize()
	}
	return int(img.payload.size + img.RawSize), nil
}

func (img *Image) unpackInto(room []byte) ([]byte, error) {
	stored, raw := room[:img.payload.size], room[img.payload.size:len(room):len(room)]
	if err := readFull(img.r, stored, img.payload.offset); err != nil {
		return nil, err
	}
	data, err := decompress(img.Compression, stored, raw)
	if err == nil && int64(len(data)) != img.RawSize {
		err = img.wrongSize()
	}
	return data, err
}

func (img *Image) wrongSize() error {
	return fmt.Errorf("it does not unpack to the %d bytes that it claims", img.RawSize)
}

// decompress unpacks into room, and fails if that is too small.
func decompress(with Compression, stored, room []byte) ([]byte, error) {
	switch with {
	case LZ4:
		n, err := lz4.UncompressBlock(stored, room)
		return room[:max(n, 0)], err
	case Zstd:
		d, _ := zstdDecoders.Get().(*zstd.Decoder)
		defer zstdDecoders.Put(d)
		return d.DecodeAll(stored, room[:0])
	case Zlib:
		stream, err := zlib.NewReader(bytes.NewReader(stored))
		if err != nil {
			return nil, err
		}
		n, err := io.ReadFull(stream, room)
		return room[:n], err
	}
	return stored, nil
}
