package scan

import (
	"archive/tar"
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
	sparse bool
	target string // of a symbolic link
}

// indexTar lists a tar's members; of two with one name, the later counts. On a fault it returns those before it.
func indexTar(r *io.SectionReader, b *budget) (entries []*tarEntry, byName map[string]*tarEntry, err error) {
	byName = map[string]*tarEntry{}
	r = io.NewSectionReader(r, 0, r.Size())
	archive := tar.NewReader(r)
	for end := int64(0); ; {
		h, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && r.Size()-end < tarBlock:
			return entries, byName, errNoEnd
		case errors.Is(err, io.EOF) && seekNextTar(r):
			archive = tar.NewReader(r)
			continue
		case errors.Is(err, io.EOF):
			return entries, byName, nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return entries, byName, fmt.Errorf("the tar is damaged or cut short: %w", err)
		}
		if err := b.take(1, 0); err != nil {
			return nil, nil, err
		}
		at, _ := r.Seek(0, io.SeekCurrent)
		e := tarEntry{name: cleanName(h.Name), isDir: h.Typeflag == tar.TypeDir}
		switch end = at; {
		case h.Typeflag == tar.TypeGNUSparse || h.PAXRecords["GNU.sparse.major"] != "" || h.PAXRecords["GNU.sparse.map"] != "":
			head, _ := io.ReadAll(io.LimitReader(archive, tarBlock))
			e.sparse = sniff(head) != other
		case h.Typeflag == tar.TypeReg:
			e.data, end = io.NewSectionReader(r, at, min(h.Size, r.Size()-at)), at+h.Size
		case h.Typeflag == tar.TypeLink && byName[cleanName(h.Linkname)] != nil:
			e.data = byName[cleanName(h.Linkname)].data
		case h.Typeflag == tar.TypeSymlink:
			e.target = path.Join(path.Dir(e.name), h.Linkname)
		}
		if earlier := byName[e.name]; earlier != nil {
			*earlier = e
		} else {
			byName[e.name], entries = &e, append(entries, &e)
		}
	}
}

// seekNextTar passes over the zeros that end a tar, and reports whether another follows, as where an installer has several.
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

func (s *Scanner) readTar(p place, r *io.SectionReader) error {
	entries, byName, err := indexTar(r, p.budget)
	open := func(name string) (*io.SectionReader, func(), error) {
		e := byName[cleanName(name)]
		if e != nil && e.target != "" { // docker save, for a layer that is used twice
			e = byName[cleanName(e.target)]
		}
		if e != nil && e.data != nil {
			return io.NewSectionReader(e.data, 0, e.data.Size()), func() {}, nil
		}
		return nil, nil, fmt.Errorf("%s is missing", name)
	}
	isLayer := s.readImages(p, open)
	for _, e := range entries {
		if e.target != "" && isLayer[e.name] {
			isLayer[cleanName(e.target)] = true
		}
	}
	s.readEntries(p, list.Filter(entries, func(e *tarEntry) bool {
		return !isLayer[e.name] && (!isLayer[blobFolder] || !strings.HasPrefix(e.name, blobFolder+"/"))
	}))
	return err
}

func (s *Scanner) readEntries(p place, entries []*tarEntry) {
	var done sync.WaitGroup
	defer done.Wait()
	read := map[*io.SectionReader]bool{} // hard links share their data
	for _, e := range entries {
		switch member := p.inside(e.name); {
		case e.data == nil && !e.sparse || read[e.data] || s.ignores(member.at):
		case e.sparse:
			s.fail(member.at, errors.New("it is stored sparse; unpack the tar and verify the folder"))
		default:
			read[e.data] = true
			s.spawn(&done, func() { s.read(member, io.NewSectionReader(e.data, 0, e.data.Size())) })
		}
	}
}
