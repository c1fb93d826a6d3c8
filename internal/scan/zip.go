package scan

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"sync"

	"github.com/klauspost/compress/zip"
	"github.com/ulikunitz/xz/lzma"
)

var le = binary.LittleEndian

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
		archive.RegisterDecompressor(method, k.zipDecompressor)
	}
	var done sync.WaitGroup
	defer done.Wait()
	for _, f := range archive.File {
		member := p.inside(f.Name)
		if f.Mode()&(fs.ModeDir|fs.ModeSymlink) == 0 && !p.budget.spent.Load() && !s.ignores(member.at) {
			s.spawn(&done, func() { s.fail(member.at, s.readZipped(member, f)) })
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
	return s.readStream(p, stream, sizeOf(f))
}

func sizeOf(f *zip.File) int64 { return int64(min(f.UncompressedSize64, math.MaxInt64)) }

// openZipped also opens LZMA. A zip gives LZMA a header of its own, and has its length only in the directory.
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
	if err := binary.Read(raw, le, &header); err != nil {
		return nil, err
	}
	size := f.UncompressedSize64
	if f.Flags&hasEndMark != 0 {
		size = math.MaxUint64
	}
	classic := le.AppendUint32([]byte{header.Properties}, min(header.Dictionary, maxWindow))
	classic = le.AppendUint64(classic, size)
	stream, err := lzma.NewReader(bufio.NewReader(io.MultiReader(bytes.NewReader(classic), raw)))
	return io.NopCloser(io.LimitReader(stream, sizeOf(f))), err
}

// zipDecompressor is decompress as the zip package wants it: an error waits for the first read.
func (k kind) zipDecompressor(r io.Reader) io.ReadCloser {
	stream, err := decompress(k, r)
	if err != nil {
		return io.NopCloser(failingReader{err})
	}
	return stream
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
