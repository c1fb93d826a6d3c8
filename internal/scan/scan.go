// Package scan finds every file with device code in what people ship: folders, static libraries, wheels,
// tarballs, conda packages and container images, nested in any way and known by their content.
//
// It never runs what it reads, and never writes a member under its own name: what has to be unpacked goes to
// memory or to a nameless file in the temporary folder.
package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"archc/archdb"
	"archc/internal/conda"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/policy"
	"archc/internal/python"
)

// Item is a binary, or something that could not be read.
type Item struct {
	Path string       // its Location as text
	File *fatbin.File // readable only during the visit
	Err  error

	at *files.Location
}

func newItem(at files.Location, f *fatbin.File, err error) Item {
	return Item{Path: at.String(), File: f, Err: err, at: &at}
}

// Location says where the item lies.
func (it Item) Location() files.Location {
	if it.at == nil {
		return files.Location{Path: it.Path}
	}
	return *it.at
}

// Library returns what the database knows of the item.
func (it Item) Library() archdb.Library {
	return archdb.FindLibrary(it.File.Soname, baseName(it.Location()))
}

// baseName also takes the backslashes that zips from Windows have.
func baseName(at files.Location) string {
	name := at.Name()
	return name[strings.LastIndexAny(name, `/\`)+1:]
}

func onDisk(path string) files.Location { return files.Location{Path: filepath.ToSlash(path)} }

// Guide steers the walk on disk.
type Guide interface {
	// Avoids reports whether to pass over something that the walk meets. A link to a folder counts as a folder.
	Avoids(path string, isFolder bool) bool
	// PlaceOf says which file or folder a path stands for. Paths with the same answer are visited once.
	PlaceOf(path string) string
}

// Scanner walks inputs. Each file on disk is visited once, however many ways lead to it.
type Scanner struct {
	Depth  fatbin.Depth
	Ignore []string         // patterns, matched against the end of a path
	Root   string           // at which those stop
	Only   []files.Location // if not nil, other members of archives are passed over
	Visit  func(Item)       // called from several goroutines at once
	Guide  Guide            // may be nil

	Index   python.Index // complete once Scan returns
	Conda   conda.Index  // likewise; only of what is in archives
	Files   atomic.Int64 // looked at so far
	Ignored atomic.Int64
	Unsaved atomic.Int64 // images that an index names, and that were saved without their layers

	mu      sync.Mutex
	seen    map[string]bool
	workers errgroup.Group
	limit   sync.Once
}

// spawn runs work on another core if one is free, and else here.
func (s *Scanner) spawn(done *sync.WaitGroup, work func()) {
	s.limit.Do(func() { s.workers.SetLimit(min(runtime.NumCPU(), 8)) })
	done.Add(1)
	task := func() error {
		defer done.Done()
		work()
		return nil
	}
	if !s.workers.TryGo(task) {
		_ = task()
	}
}

// ignores takes an archive for a folder, and also a pattern that names a member as reports do.
func (s *Scanner) ignores(at files.Location) bool {
	if s.Only != nil && at.Members != nil && !slices.ContainsFunc(s.Only, func(wanted files.Location) bool { return leadsTo(at, wanted) }) {
		return true
	}
	if len(s.Ignore) == 0 {
		return false
	}
	asFolders := strings.Join(append([]string{at.Path}, at.Members...), "/")
	ignored := slices.ContainsFunc(s.Ignore, func(glob string) bool {
		return policy.MatchesWithin(s.Root, strings.ReplaceAll(glob, "!/", "/"), asFolders) ||
			policy.MatchesWithin(s.Root, glob, at.String())
	})
	if ignored {
		s.Ignored.Add(1)
	}
	return ignored
}

func leadsTo(at, wanted files.Location) bool {
	return at.Path == wanted.Path && len(at.Members) <= len(wanted.Members) && slices.Equal(at.Members, wanted.Members[:len(at.Members)])
}

func (s *Scanner) fail(at files.Location, err error) {
	if !errors.Is(err, errReported) {
		s.Visit(newItem(at, nil, err))
	}
}

// place is where some bytes lie.
type place struct {
	at     files.Location
	disk   string // the file, if the bytes are not inside another
	depth  int
	budget *budget
}

func (p place) inside(member string) place {
	return place{at: p.at.Inside(cleanName(member)), depth: p.depth + 1, budget: p.budget}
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
	head := make([]byte, min(r.Size(), fatbin.HeadSize))
	_, err := r.ReadAt(head, 0)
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
	case k == binary:
		var f *fatbin.File
		if f, err = fatbin.Read(r, r.Size(), s.Depth); err == nil {
			s.Visit(newItem(p.at, f, nil))
			err = s.readBehindProgram(p, r, f.Appended)
		}
	case p.depth >= maxDepth:
		err = errTooDeep
	default:
		err = s.readArchive(p, k, r)
	}
	if err != nil {
		s.fail(p.at, err)
	}
	return known || k != other || err != nil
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
	p.depth, p.disk = p.depth+1, ""
	s.readStream(p, stream, -1)
	return nil
}

// readStream visits bytes that come in order, and unpacks them only if their start is of interest. What
// arrives before a fault is still judged. Size is -1 where it is not known.
func (s *Scanner) readStream(p place, stream io.Reader, size int64) {
	head, err := io.ReadAll(io.LimitReader(stream, fatbin.HeadSize))
	if err == nil && sniff(head) == other && !isMetadata(p.at) {
		s.Files.Add(1)
		err = lostContent(p.at, head)
	} else if err == nil {
		var data spool
		defer data.Close()
		err = data.fill(p.budget, io.MultiReader(bytes.NewReader(head), stream), size)
		if k := sniff(head); err == nil || !isLimit(err) && (k == tarFile || k == library) {
			s.read(p, data.Reader())
		}
	}
	if err != nil && !isLimit(err) {
		err = fmt.Errorf("it is damaged or cut short: %w", err)
	}
	if err != nil {
		s.fail(p.at, err)
	}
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
