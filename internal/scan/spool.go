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
)

const inMemory = 16 << 20 // larger members go to a temporary file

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
	switch _, err := io.CopyN(s, stream, inMemory); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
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
		_ = os.Remove(s.file.Name()) // on a system that does not remove open files
	}
}
