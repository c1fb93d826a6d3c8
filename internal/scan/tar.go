package scan

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"archc/internal/list"
)

// tarEntry is a member of a tar that is read in place.
type tarEntry struct {
	name   string
	isDir  bool
	data   *io.SectionReader // nil unless it is a file, or a hard link to one
	sparse bool              // and of a format that would be read
	target string            // of a symbolic link
}

// tarIndex lists a tar's members.
type tarIndex struct {
	entries []*tarEntry
	byName  map[string]*tarEntry
}

// indexTar reads a tar's headers. On a fault it returns the members before the fault.
func indexTar(r *io.SectionReader, b *budget) (tarIndex, error) {
	x := tarIndex{byName: map[string]*tarEntry{}}
	r = io.NewSectionReader(r, 0, r.Size())
	archive := tar.NewReader(r)
	var end int64 // of the last member
	for {
		h, err := archive.Next()
		isEnd := errors.Is(err, io.EOF)
		switch {
		case isEnd && r.Size()-end < tarBlock:
			return x, errNoEnd
		case isEnd && seekNextTar(r):
			archive = tar.NewReader(r)
			continue
		case isEnd:
			return x, nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return x, fmt.Errorf("the tar is damaged or cut short: %w", err)
		}
		if err := b.take(1, 0); err != nil {
			return tarIndex{}, err
		}
		end, _ = r.Seek(0, io.SeekCurrent)
		e := tarEntry{name: cleanName(h.Name), isDir: h.Typeflag == tar.TypeDir}
		switch {
		case h.Typeflag == tar.TypeGNUSparse, h.PAXRecords["GNU.sparse.major"]+h.PAXRecords["GNU.sparse.map"] != "":
			head, _ := io.ReadAll(io.LimitReader(archive, tarBlock))
			e.sparse = sniff(head) != other
		case h.Typeflag == tar.TypeReg:
			e.data = io.NewSectionReader(r, end, min(h.Size, r.Size()-end))
			end += h.Size
		case h.Typeflag == tar.TypeLink:
			e.data = x.find(h.Linkname).data
		case h.Typeflag == tar.TypeSymlink:
			e.target = path.Join(path.Dir(e.name), h.Linkname)
		}
		x.add(e)
	}
}

// add lists a member. Of two with one name, the later counts.
func (x *tarIndex) add(e tarEntry) {
	if earlier := x.byName[e.name]; earlier != nil {
		*earlier = e
		return
	}
	x.byName[e.name] = &e
	x.entries = append(x.entries, &e)
}

// find returns an empty entry if there is none of that name.
func (x *tarIndex) find(name string) *tarEntry { return cmp.Or(x.byName[cleanName(name)], &tarEntry{}) }

// open is the opener of an image that is saved as a tar.
func (x *tarIndex) open(name string) (*io.SectionReader, func(), error) {
	e := x.find(name)
	if e.target != "" { // docker save, for a layer that is used twice
		e = x.find(e.target)
	}
	if e.data == nil {
		return nil, nil, fmt.Errorf("%s is missing", name)
	}
	return e.reader(), func() {}, nil
}

// reader returns the member's bytes with a position of their own, as hard links share their data.
func (e *tarEntry) reader() *io.SectionReader { return io.NewSectionReader(e.data, 0, e.data.Size()) }

// seekNextTar passes over the zeros that end a tar, and reports whether another follows: an installer may have
// several.
func seekNextTar(r *io.SectionReader) bool {
	const mostPadding = 1 << 20
	start, _ := r.Seek(0, io.SeekCurrent)
	block := make([]byte, tarBlock)
	for at := start; at < start+mostPadding; at += tarBlock {
		if _, err := r.ReadAt(block, at); err != nil || block[0] != 0 {
			_, _ = r.Seek(at, io.SeekStart)
			return err == nil && hasTarChecksum(block)
		}
	}
	return false
}

const tarBlock = 512

var errNoEnd = errors.New("the tar is cut short: it has no end")

func cleanName(name string) string { return strings.TrimPrefix(path.Clean("/"+name), "/") }

// readTar visits the images in a tar, if it holds any, and then its other members.
func (s *Scanner) readTar(p place, r *io.SectionReader) error {
	index, err := indexTar(r, p.budget)
	taken := s.readImages(p, index.open)
	for _, e := range index.entries {
		if e.target != "" && taken[e.name] {
			taken[cleanName(e.target)] = true
		}
	}
	s.readEntries(p, list.Filter(index.entries, func(e *tarEntry) bool {
		isBlob := taken[blobFolder] && strings.HasPrefix(e.name, blobFolder+"/")
		return !isBlob && !taken[e.name]
	}))
	return err
}

func (s *Scanner) readEntries(p place, entries []*tarEntry) {
	var done sync.WaitGroup
	defer done.Wait()
	read := map[*io.SectionReader]bool{} // hard links share their data
	for _, e := range entries {
		switch member := p.inside(e.name); {
		case e.data == nil && !e.sparse: // no file
		case read[e.data], s.ignores(member.at):
		case e.sparse:
			s.fail(member.at, errors.New("it is stored sparse; unpack the tar and verify the folder"))
		default:
			read[e.data] = true
			s.spawn(&done, func() { s.read(member, e.reader()) })
		}
	}
}
