package fatbin

import (
	"bytes"
	"compress/zlib"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// starts yields more and more of an image's start, up to all of it, and unpacks no more than it has yielded. The bytes
// last only until the next step.
func (img *Image) starts() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		p, _ := prefixes.Get().(*prefix)
		defer prefixes.Put(p)
		extend := p.start(img)
		for size := int64(4 << 10); ; size += min(size, 64<<10) {
			want := min(size, img.RawSize, longestPrefix)
			extend(int(want))
			if !yield(p.unpacked) || int64(len(p.unpacked)) < size {
				return
			}
		}
	}
}

// longestPrefix bounds the start of an image that is unpacked in steps.
const longestPrefix = 32 << 20

// prefix is the start of an image, as far as it has been unpacked. Fresh memory for each would cost more than the work.
type prefix struct {
	unpacked []byte
	lz4      lz4Stream
	zstd     *zstd.Decoder
}

var prefixes = sync.Pool{New: func() any { return &prefix{} }}

// start begins with another image. It returns the function that unpacks that up to a size, or until a fault.
func (p *prefix) start(img *Image) (extend func(size int)) {
	p.unpacked = p.unpacked[:0]
	var stream io.Reader = img.stored()
	var err error
	switch img.Compression {
	case LZ4:
		p.lz4 = lz4Stream{from: stream, window: p.lz4.window[:0]}
		return func(size int) { p.unpacked = p.lz4.extend(p.unpacked, size) }
	case Zlib:
		stream, err = zlib.NewReader(stream)
	case Zstd:
		if p.zstd == nil {
			p.zstd = newZstdDecoder()
		}
		err = p.zstd.Reset(stream)
		stream = p.zstd
	}
	if err != nil {
		stream = bytes.NewReader(nil)
	}
	return func(size int) {
		had := len(p.unpacked)
		p.unpacked = slices.Grow(p.unpacked, size-had)
		n, _ := io.ReadFull(stream, p.unpacked[had:size])
		p.unpacked = p.unpacked[:had+n]
	}
}

// lz4Stream decodes the start of an LZ4 block; the library decodes only whole blocks. A block is a run of sequences:
// a token with two lengths, literal bytes, and the distance back to bytes to repeat.
type lz4Stream struct {
	from   io.Reader
	window []byte // what has been read, of which all from at on is yet to be decoded
	at     int

	literals, repeats int // that the current sequence has yet to give
	token             byte
	back              int
	isInLiterals      bool
	isEnded           bool
}

// fill reads on until some bytes are at hand, and reports whether they are.
func (z *lz4Stream) fill(n int) bool {
	const chunk = 8 << 10
	if len(z.window)-z.at >= n {
		return true
	}
	z.window = slices.Grow(z.window[:copy(z.window, z.window[z.at:])], chunk)
	z.at = 0
	got, _ := io.ReadFull(z.from, z.window[len(z.window):][:chunk])
	z.window = z.window[:len(z.window)+got]
	z.isEnded = len(z.window) < n
	return !z.isEnded
}

// length reads the rest of a length whose first four bits are in the token.
func (z *lz4Stream) length(nibble byte) int {
	total := int(nibble)
	for more := nibble == 15; more && z.fill(1); z.at++ {
		total += int(z.window[z.at])
		more = z.window[z.at] == 255
	}
	return total
}

// extend decodes until out, which holds all that has been decoded so far, has a size.
func (z *lz4Stream) extend(out []byte, size int) []byte {
	n := len(out)
	out = slices.Grow(out, size-n)[:size]
	for n < size && !z.isEnded {
		switch {
		case z.repeats > 0: // the bytes to repeat may run into their own copy
			count := copy(out[n:min(n+z.repeats, size)], out[n-z.back:n])
			if count == z.back {
				z.back *= 2
			}
			n, z.repeats = n+count, z.repeats-count
		case z.literals > 0:
			z.fill(1)
			count := copy(out[n:min(n+z.literals, size)], z.window[z.at:])
			n, z.literals, z.at = n+count, z.literals-count, z.at+count
		default:
			z.readLengths(n)
		}
	}
	return out[:n]
}

// readLengths starts a sequence's literals, or its repeats if those are over. decoded is the size of the output.
func (z *lz4Stream) readLengths(decoded int) {
	const shortestRepeat = 4
	z.isInLiterals = !z.isInLiterals
	switch {
	case z.isInLiterals && z.fill(1):
		z.token = z.window[z.at]
		z.at++
		z.literals = z.length(z.token >> 4)
	case !z.isInLiterals && z.fill(2):
		z.back = int(le.Uint16(z.window[z.at:]))
		z.at += 2
		z.repeats = shortestRepeat + z.length(z.token&15)
		z.isEnded = z.isEnded || z.back == 0 || z.back > decoded
	}
}
