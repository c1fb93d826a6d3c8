package fatbin

import (
	"fmt"
	"io"
)

// FormatError says where a file stops making sense.
type FormatError struct {
	Offset int64
	What   string
}

func (e *FormatError) Error() string { return fmt.Sprintf("%s at offset %#x", e.What, e.Offset) }

func damageAt(offset int64, format string, args ...any) error {
	return &FormatError{offset, fmt.Sprintf(format, args...)}
}

// span is a run of bytes in a file.
type span struct{ offset, size int64 }

func (s span) end() int64 { return s.offset + s.size }

// fitsIn reports whether the span lies within a file of some size, however large its numbers are.
func (s span) fitsIn(size int64) bool {
	return s.offset >= 0 && s.size >= 0 && s.size <= size-s.offset
}

// read allocates the span's size, so the caller has checked that against the file's.
func (s span) read(r io.ReaderAt) ([]byte, error) {
	p := make([]byte, s.size)
	return p, readFull(r, p, s.offset)
}

func readFull(r io.ReaderAt, p []byte, offset int64) error {
	if n, err := r.ReadAt(p, offset); n < len(p) {
		return damageAt(offset, "the file is cut short (%v)", err)
	}
	return nil
}

// guarded runs one of Go's parsers of executables, which are documented to panic on some malformed input.
func guarded[T any](parse func() (T, error)) (result T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("malformed: %v", p)
		}
	}()
	return parse()
}
