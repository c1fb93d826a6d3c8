package fatbin

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"iter"
	"slices"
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

var zstdDecoders = sync.Pool{New: func() any {
	d, _ := zstd.NewReader(nil, // these options are valid
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<28), zstd.WithDecodeAllCapLimit(true))
	return d
}}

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
	room := rooms.borrow(size)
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

// inflate unpacks up to limit bytes of a stream, growing its buffer only as they arrive.
func (img *Image) inflate(limit int64) ([]byte, error) {
	var stream io.Reader
	var err error
	if img.Compression == Zlib {
		stream, err = zlib.NewReader(img.stored())
	} else {
		d, _ := zstdDecoders.Get().(*zstd.Decoder)
		defer zstdDecoders.Put(d)
		stream = d
		err = d.Reset(img.stored())
	}
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, min(limit, 16*img.payload.size)+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(stream, limit))
	return data.Bytes(), err
}

// starts yields more and more of an image's start, up to all of it. Each replaces the one before.
func (img *Image) starts() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		room, _ := scratches.Get().(*scratch)
		defer scratches.Put(room)
		for size := max(16<<10, min(img.RawSize/32, 1<<20)); size <= maxImageSize; size *= 4 {
			if start := img.prefix(int(size), room); !yield(start) || int64(len(start)) < size {
				return
			}
		}
	}
}

// scratch is room for an image's first bytes. Fresh memory for each image would cost more than the unpacking.
type scratch struct{ stored, unpacked []byte }

var scratches = sync.Pool{New: func() any { return &scratch{} }}

// prefix returns up to n of the image's first bytes without unpacking the rest. They last until room is used again.
func (img *Image) prefix(n int, room *scratch) []byte {
	if img.Compression == Zstd || img.Compression == Zlib {
		data, _ := img.inflate(int64(n))
		return data
	}
	size := int(min(int64(n+n/maxLZ4Ratio+16), img.payload.size)) // LZ4 makes nothing longer than this
	room.stored = slices.Grow(room.stored[:0], size)[:size]
	got, _ := img.stored().ReadAt(room.stored, 0)
	data := room.stored[:got]
	if img.Compression == LZ4 {
		room.unpacked = lz4Prefix(room.unpacked[:0], data, n)
		data = room.unpacked
	}
	return data[:min(n, len(data))]
}

// lz4Prefix decodes the start of an LZ4 block into an empty slice; the library decodes only whole blocks. A block is a
// run of sequences: a token with two lengths, literal bytes, and the distance back to bytes to repeat.
func lz4Prefix(out, src []byte, n int) []byte {
	length := func(nibble byte) int {
		total := int(nibble)
		for more := nibble == 15; more && len(src) > 0; src = src[1:] {
			total += int(src[0])
			more = src[0] == 255
		}
		return total
	}
	out = slices.Grow(out, min(n, len(src)*maxLZ4Ratio))
	for len(out) < n && len(src) > 0 {
		token := src[0]
		src = src[1:]
		literals := length(token >> 4)
		literals = min(literals, len(src))
		out = append(out, src[:literals]...)
		src = src[literals:]
		if len(src) < 2 {
			break
		}
		back := int(le.Uint16(src))
		src = src[2:]
		if back == 0 || back > len(out) {
			break
		}
		// The bytes to repeat may run into their own copy.
		from := len(out) - back
		for end := min(len(out)+4+length(token&15), n); len(out) < end; {
			out = append(out, out[from:min(from+end-len(out), len(out))]...)
		}
	}
	return out
}
