package fatbin

import (
	"bytes"
	"fmt"
	"io"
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
			rest, _ := search(r, span{at + 1, s.end() - at - 1})
			return append(containers, rest...), err
		}
		images += 1 + len(c.Images)
		if images > maxImages {
			return containers, &FormatError{at, fmt.Sprintf("more than %d images", maxImages)}
		}
		containers, at = append(containers, c), at+c.Size
	}
}

func skipZeros(r io.ReaderAt, at, end int64) (int64, error) {
	for size := int64(16); at < end; size = min(size*16, searchChunk) {
		chunk := make([]byte, min(size, end-at))
		if err := readFull(r, chunk, at); err != nil {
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

const searchChunk = 256 << 10

// search finds containers among other data. Only one whose entries fill it exactly counts, so the magic
// number alone, in a program that parses fatbins, does not.
func search(r io.ReaderAt, s span) ([]*Container, error) {
	var found []*Container
	budget := &meteredReader{r, 4 * maxImages}
	buffer := make([]byte, max(0, min(searchChunk, s.size)))
	for at := s.offset; s.end()-at >= containerHeaderSize; {
		chunk := buffer[:min(searchChunk, s.end()-at)]
		if err := readFull(r, chunk, at); err != nil {
			return found, err
		}
		next := at + int64(len(chunk)-len(containerMagic)+1)
		for from := int64(0); from < int64(len(chunk)); {
			i := bytes.Index(chunk[from:], []byte(containerMagic))
			if i < 0 {
				break
			}
			start := from + int64(i)
			from = start + 1
			if c, err := readContainer(budget, at+start, s.end()); err == nil && len(c.Codes()) > 0 {
				found, from = append(found, c.readFrom(r)), start+c.Size
				next = max(next, at+from)
			} else if budget.reads <= 0 {
				return found, &FormatError{at + start, fmt.Sprintf("more than %d images", maxImages)}
			}
		}
		at = next
	}
	return found, nil
}

// meteredReader bounds a search, in which overlapping false starts could each run to the file's end.
type meteredReader struct {
	io.ReaderAt
	reads int
}

func (m *meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	if m.reads--; m.reads < 0 {
		return 0, io.ErrNoProgress
	}
	return m.ReaderAt.ReadAt(p, offset)
}

func (c *Container) readFrom(r io.ReaderAt) *Container {
	c.r = r
	for _, img := range c.Images {
		img.r = r
	}
	return c
}
