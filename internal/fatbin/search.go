package fatbin

import (
	"bytes"
	"io"
	"slices"
)

// walk reads a section that holds nothing but containers and the zeros that align them. After a fault it
// goes on from the next container that it can find, and returns the first fault too.
func walk(r io.ReaderAt, s span) (containers []*Container, damage error) {
	images := 0
	for at := s.offset; ; {
		var err error
		if at, err = skipZeros(r, at, s.end()); err != nil || at == s.end() {
			return containers, err
		}
		c, err := readContainer(r, at, s.end())
		if err != nil {
			rest, _ := search(r, span{at + 1, s.end() - at - 1}, wholeContainers)
			return append(containers, rest...), err
		}
		images += 1 + len(c.Images)
		if images > maxImages {
			return containers, damageAt(at, "more than %d images", maxImages)
		}
		containers = append(containers, c)
		at += c.Size
	}
}

// skipZeros returns the offset of the next byte that is not zero, or end.
func skipZeros(r io.ReaderAt, at, end int64) (int64, error) {
	for size := int64(16); at < end; size = min(size*16, searchChunk) {
		chunk, err := span{at, min(size, end-at)}.read(r)
		if err != nil {
			return at, err
		}
		rest := bytes.TrimLeft(chunk, "\x00")
		at += int64(len(chunk) - len(rest))
		if len(rest) > 0 {
			break
		}
	}
	return at, nil
}

// finder knows one form of device code by the bytes that it starts with.
type finder struct {
	sign string
	read func(r io.ReaderAt, at, limit int64) *Container // nil for a false start
}

// wholeContainers counts a container only if its entries fill it exactly. So the magic number alone, in a program that
// parses fatbins, does not count.
var wholeContainers = finder{containerMagic, func(r io.ReaderAt, at, limit int64) *Container {
	if c, err := readContainer(r, at, limit); err == nil && len(c.Codes()) > 0 {
		return c
	}
	return nil
}}

const (
	searchChunk = 256 << 10
	longestSign = 32 // chunks overlap by this much
)

// search finds device code among other data, in one pass. Nothing is looked for inside what it has found.
func search(r io.ReaderAt, s span, finders ...finder) ([]*Container, error) {
	var found []*Container
	budget := &meteredReader{ReaderAt: r, reads: 4 * maxImages, bytes: 8*s.size + 1<<30}
	buffer := make([]byte, max(0, min(searchChunk+longestSign, s.size)))
	taken := s.offset // where the last container ends
	for at := s.offset; at < s.end(); at = max(at+searchChunk, taken) {
		chunk := buffer[:min(int64(len(buffer)), s.end()-at)]
		if err := readFull(r, chunk, at); err != nil {
			return found, err
		}
		for _, h := range hitsIn(chunk, finders) {
			start := at + int64(h.index)
			if start < taken {
				continue
			}
			if c := h.read(budget, start, s.end()); c != nil {
				c.readFrom(r)
				found = append(found, c)
				taken = c.Offset + c.Size
			} else if budget.isSpent() {
				return found, damageAt(start, "too much of its data only looks like device code")
			}
		}
	}
	return found, nil
}

type hit struct {
	finder
	index int
}

// hitsIn lists, in order, the signs that start in a chunk and not in its overlap with the next.
func hitsIn(chunk []byte, finders []finder) []hit {
	var hits []hit
	for _, f := range finders {
		sign := []byte(f.sign)
		for from := 0; ; from++ {
			i := bytes.Index(chunk[from:], sign)
			if i < 0 || from+i >= searchChunk {
				break
			}
			from += i
			hits = append(hits, hit{f, from})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return a.index - b.index })
	return hits
}

// meteredReader bounds a search, in which overlapping false starts could each run to the file's end.
type meteredReader struct {
	io.ReaderAt
	reads, bytes int64 // that are left
}

func (m *meteredReader) isSpent() bool { return m.reads < 0 || m.bytes < 0 }

func (m *meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	m.reads--
	m.bytes -= int64(len(p))
	if m.isSpent() {
		return 0, io.ErrNoProgress
	}
	return m.ReaderAt.ReadAt(p, offset)
}

// readFrom frees a container from the meter under which it was found.
func (c *Container) readFrom(r io.ReaderAt) {
	c.r = r
	for _, img := range c.Images {
		img.r = r
	}
}
