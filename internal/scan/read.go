package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"archc/internal/conda"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/python"
)

// place is where some bytes lie.
type place struct {
	at     files.Location
	disk   string // the file, if the bytes are not inside another
	depth  int    // of archives and compressions around them
	budget *budget
}

func (p place) inside(member string) place {
	return place{at: p.at.Inside(cleanName(member)), depth: p.depth + 1, budget: p.budget}
}

// unpacked is the place of what a compression or an installer wraps, which keeps the wrapper's name.
func (p place) unpacked() place { return place{at: p.at, depth: p.depth + 1, budget: p.budget} }

// bytesAt reads up to size bytes. What cannot be read is left as zeros, which are of no format.
func bytesAt(r *io.SectionReader, offset, size int64) ([]byte, error) {
	data := make([]byte, min(size, r.Size()-offset))
	_, err := r.ReadAt(data, offset)
	return data, err
}

// read visits bytes that can be read in any order. It reports whether it knew their format.
func (s *Scanner) read(p place, r *io.SectionReader) (known bool) {
	defer func() {
		if v := recover(); v != nil {
			known = true
			s.fail(p.at, fmt.Errorf("it is damaged (%v)", v))
		}
	}()
	s.Files.Add(1)
	head, err := bytesAt(r, 0, fatbin.HeadSize)
	k := sniff(head)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
	case isMetadata(p.at):
		err = s.readMetadata(p, r)
	case k == script:
		err = s.readBehindScript(p, r)
	case k == other:
		err = lostContent(p.at, head)
		known = isText(head)
	case k == compiled:
		err = s.readBinary(p, r)
	case p.depth >= maxDepth:
		err = errTooDeep
	default:
		err = s.readArchive(p, k, r)
	}
	s.fail(p.at, err)
	return known || k != other || err != nil
}

func (s *Scanner) readBinary(p place, r *io.SectionReader) error {
	f, err := fatbin.Read(r, r.Size(), fatbin.Whole)
	if err != nil {
		return err
	}
	s.Visit(Item{Location: p.at, File: f})
	return s.readBehindProgram(p, r, f.Appended)
}

func (s *Scanner) readArchive(p place, k kind, r *io.SectionReader) error {
	switch k {
	case library:
		return s.readLibrary(p, r)
	case zipFile:
		return s.readZip(p, r)
	case tarFile:
		return s.readTar(p, r)
	case unsupported:
		return errors.New("archc cannot open this kind of archive; unpack it and verify the folder")
	}
	stream, err := decompress(k, r)
	if err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	defer func() { _ = stream.Close() }()
	return s.readStream(p.unpacked(), stream, -1)
}

// readStream visits bytes that come in order, and unpacks them only if their start is of interest. What
// arrives before a fault is still judged. Size is -1 where it is not known.
func (s *Scanner) readStream(p place, stream io.Reader, size int64) error {
	head, err := io.ReadAll(io.LimitReader(stream, fatbin.HeadSize))
	switch k := sniff(head); {
	case err != nil:
	case k == other && !isMetadata(p.at):
		s.Files.Add(1)
		err = lostContent(p.at, head)
	default:
		var data spool
		defer data.Close()
		err = data.fill(p.budget, io.MultiReader(bytes.NewReader(head), stream), size)
		startIsOfUse := slices.Contains([]kind{tarFile, library}, k) && !isLimit(err)
		if err == nil || startIsOfUse {
			s.read(p, data.Reader())
		}
	}
	if err != nil && !isLimit(err) {
		return fmt.Errorf("it is damaged or cut short: %w", err)
	}
	return err
}

func isMetadata(at files.Location) bool { return python.IsMetadata(at) || conda.IsMetadata(at) }

func (s *Scanner) readMetadata(p place, r *io.SectionReader) error {
	content, err := io.ReadAll(io.LimitReader(r, python.MaxMetadata))
	s.mu.Lock()
	defer s.mu.Unlock()
	if conda.IsMetadata(p.at) {
		s.Conda.Add(p.at, bytes.NewReader(content))
	} else {
		s.Index.Add(p.at, string(content))
	}
	return err
}
