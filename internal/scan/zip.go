package scan

import (
	"bufio"
	"bytes"
	bin "encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"sync"

	"github.com/klauspost/compress/zip"
	"github.com/ulikunitz/xz/lzma"
)

// zipMethods are the compressions that a zip may use besides deflate, by their numbers there.
var zipMethods = map[uint16]kind{12: bzipped, 93: zstded, 95: xzipped}

func (s *Scanner) readZip(p place, r *io.SectionReader) error {
	archive, err := zip.NewReader(r, r.Size())
	if err != nil && archive == nil { // a name that leads outside is no matter, as nothing is written
		return fmt.Errorf("the zip is damaged or cut short: %w", err)
	}
	if err := p.budget.take(int64(len(archive.File)), 0); err != nil {
		return err
	}
	for method, k := range zipMethods {
		archive.RegisterDecompressor(method, func(r io.Reader) io.ReadCloser {
			stream, err := decompress(k, r)
			if err != nil {
				return io.NopCloser(failingReader{err})
			}
			return stream
		})
	}
	var done sync.WaitGroup
	defer done.Wait()
	for _, f := range archive.File {
		member := p.inside(f.Name)
		if f.Mode()&(fs.ModeDir|fs.ModeSymlink) == 0 && !p.budget.spent.Load() && !s.ignores(member.at) {
			s.spawn(&done, func() {
				if err := s.readZipped(member, f); err != nil {
					s.fail(member.at, err)
				}
			})
		}
	}
	return nil
}

func (s *Scanner) readZipped(p place, f *zip.File) error {
	const encrypted = 1
	if f.Flags&encrypted != 0 {
		return errors.New("it is encrypted")
	}
	stream, err := openZipped(f)
	if err != nil {
		return fmt.Errorf("it cannot be unpacked: %w", err)
	}
	defer func() { _ = stream.Close() }()
	s.readStream(p, stream, int64(min(f.UncompressedSize64, math.MaxInt64)))
	return nil
}

// openZipped also opens LZMA. A zip has that with a header of its own, and its length only in the directory.
func openZipped(f *zip.File) (io.ReadCloser, error) {
	const methodLZMA, hasEndMark = 14, 2
	if f.Method != methodLZMA {
		return f.Open()
	}
	raw, err := f.OpenRaw()
	if err != nil {
		return nil, err
	}
	var header struct {
		Version, Length uint16
		Properties      byte
		Dictionary      uint32
	}
	if err := bin.Read(raw, bin.LittleEndian, &header); err != nil {
		return nil, err
	}
	size := f.UncompressedSize64
	if f.Flags&hasEndMark != 0 {
		size = math.MaxUint64
	}
	classic := bin.LittleEndian.AppendUint64(bin.LittleEndian.AppendUint32([]byte{header.Properties}, min(header.Dictionary, maxWindow)), size)
	stream, err := lzma.NewReader(bufio.NewReader(io.MultiReader(bytes.NewReader(classic), raw)))
	return io.NopCloser(io.LimitReader(stream, int64(min(f.UncompressedSize64, math.MaxInt64)))), err
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
