package scan

import (
	"errors"
	"io"
)

// PipePath is the path that stands for a Scanner's Pipe.
const PipePath = "-"

// Pipe holds all that came from a stream, since an image lists its layers only at its end.
type Pipe struct{ data spool }

// ReadPipe reads a stream to its end. What is large goes to a temporary file without a name, which lasts as long as the
// program.
func ReadPipe(stream io.Reader) (*Pipe, error) {
	p := &Pipe{}
	if err := p.data.fill(newBudget(maxUnpacked), stream, -1); err != nil {
		return nil, err
	}
	if p.data.size == 0 {
		return nil, errors.New("it is empty")
	}
	return p, nil
}

func (s *Scanner) readPipe() {
	r := s.Pipe.data.Reader()
	if at := onDisk(PipePath); !s.read(place{at: at, budget: newBudget(r.Size())}, r) {
		s.fail(at, ErrFormat)
	}
}
