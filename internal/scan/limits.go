package scan

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"archc/internal/text"
)

// The limits on one file on disk, with all that is nested in it. A PyTorch image has about 200,000 entries,
// nests 5 deep (each compression counts) and unpacks to about 3 times its size.
const (
	maxDepth    = 16
	maxEntries  = 5_000_000
	maxRatio    = 200
	minUnpacked = 1 << 30 // allowed whatever the ratio
	maxUnpacked = 512 << 30

	maxWindow = 1 << 28 // of a compression

	inMemory = 16 << 20 // larger members go to a temporary file
)

var errTooDeep = fmt.Errorf("archives are nested more than %d deep, which is the limit", maxDepth)

type limitError struct{ error }

// errReported stands for a limit that has been reported already.
var errReported = limitError{errors.New("over a limit")}

func isLimit(err error) bool { return errors.As(err, new(limitError)) }

// budget is what is left of the limits.
type budget struct {
	allowed        int64
	bytes, entries atomic.Int64
	spent          atomic.Bool
}

func newBudget(size int64) *budget {
	return &budget{allowed: min(max(min(size, maxUnpacked)*maxRatio, minUnpacked), maxUnpacked)}
}

func (b *budget) take(entries, size int64) error {
	var err error
	switch {
	case b.spent.Load():
		return errReported
	case b.entries.Add(entries) > maxEntries:
		err = fmt.Errorf("it has more than %d entries, which is the limit", maxEntries)
	case size > b.allowed || b.bytes.Add(size) > b.allowed:
		err = fmt.Errorf("it unpacks to more than %s, which is the limit for a file of its size", text.Size(b.allowed))
	default:
		return nil
	}
	if b.spent.Swap(true) {
		return errReported
	}
	return limitError{err}
}

// spool holds an unpacked stream.
type spool struct {
	memory bytes.Buffer
	file   *os.File
	size   int64
	budget *budget // charged as bytes arrive, unless their number was known
}

// fill copies a stream, whose size is -1 if not known. What arrived before an error is kept.
func (s *spool) fill(b *budget, stream io.Reader, size int64) error {
	if size < 0 {
		s.budget = b
	} else if err := b.take(0, size); err != nil {
		return err
	} else if size <= inMemory {
		s.memory.Grow(int(size))
	}
	if _, err := io.CopyN(s, stream, inMemory); err != nil {
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	}
	// What is left goes to a file. Unpacking and writing take about as long, so each gets a core.
	const chunk = 1 << 20
	r, w := io.Pipe()
	var unpacking sync.WaitGroup
	defer unpacking.Wait()
	unpacking.Go(func() {
		buffered := bufio.NewWriterSize(w, chunk)
		_, err := io.Copy(struct{ io.Writer }{buffered}, stream)
		_ = w.CloseWithError(cmp.Or(buffered.Flush(), err))
	})
	_, err := io.CopyBuffer(s, r, make([]byte, chunk))
	_ = r.Close()
	return err
}

func (s *spool) Write(p []byte) (n int, err error) {
	if s.budget != nil {
		if err := s.budget.take(0, int64(len(p))); err != nil {
			return 0, err
		}
	}
	if s.file == nil && s.size+int64(len(p)) > inMemory {
		if s.file, err = os.CreateTemp("", "archc-"); err == nil {
			_ = os.Remove(s.file.Name()) // so that it goes even if archc is killed
			_, err = s.memory.WriteTo(s.file)
			s.memory = bytes.Buffer{}
		}
	}
	switch {
	case err != nil:
	case s.file != nil:
		n, err = s.file.Write(p)
	default:
		n, err = s.memory.Write(p)
	}
	s.size += int64(n)
	if err != nil {
		err = limitError{fmt.Errorf("there is no room to unpack it (%w); set TMPDIR to a larger disk", err)}
	}
	return n, err
}

func (s *spool) Reader() *io.SectionReader {
	if s.file != nil {
		return io.NewSectionReader(s.file, 0, s.size)
	}
	return io.NewSectionReader(bytes.NewReader(s.memory.Bytes()), 0, s.size)
}

func (s *spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name()) // where an open file could not be
	}
}
