// Package scan finds every file with device code in what people ship: folders, static libraries, wheels,
// tarballs, conda packages and container images, nested in any way and known by their content.
//
// It never runs what it reads, and never writes a member under its own name: what has to be unpacked goes to
// memory or to a nameless file in the temporary folder.
package scan

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"archc/archdb"
	"archc/internal/conda"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/policy"
	"archc/internal/python"
)

// Item is a binary, or something that could not be read.
type Item struct {
	Location files.Location
	File     *fatbin.File // readable only during the visit
	Err      error
}

// Library returns what the database knows of the item.
func (it Item) Library() archdb.Library {
	return archdb.FindLibrary(it.File.Soname, baseName(it.Location))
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
	Pipe   *Pipe            // what PipePath stands for; may be nil
	Ignore []string         // patterns, matched against the end of a path
	Root   string           // the folder at which the patterns stop
	Only   []files.Location // if not nil, other members of archives are passed over
	Visit  func(Item)       // called from several goroutines at once
	Guide  Guide            // may be nil

	Index   python.Index // complete once Scan returns
	Conda   conda.Index  // complete once Scan returns; only of what is in archives
	Images  []Image      // complete once Scan returns
	Files   atomic.Int64 // looked at so far
	Ignored atomic.Int64
	Unsaved atomic.Int64 // images that an index names, and that were saved without their layers

	mu      sync.Mutex // guards Index, Conda and Images
	seen    map[string]bool
	workers atomic.Int64 // that are busy
}

// spawn runs work on another core if one is free, and else here.
func (s *Scanner) spawn(done *sync.WaitGroup, work func()) {
	if s.workers.Add(1) > int64(min(runtime.NumCPU(), 8)) {
		s.workers.Add(-1)
		work()
		return
	}
	done.Go(func() {
		defer s.workers.Add(-1)
		work()
	})
}

// ignores reports whether Only or Ignore leaves a file out. A pattern may take an archive for a folder, or name a
// member as reports do.
func (s *Scanner) ignores(at files.Location) bool {
	depth := len(at.Members)
	leadsTo := func(wanted files.Location) bool {
		return wanted.Path == at.Path && slices.Equal(wanted.Members[:min(depth, len(wanted.Members))], at.Members)
	}
	if s.Only != nil && depth > 0 && !slices.ContainsFunc(s.Only, leadsTo) { // an empty Only wants no member
		return true
	}
	ignored := policy.Ignores(s.Ignore, s.Root, at)
	if ignored {
		s.Ignored.Add(1)
	}
	return ignored
}

// fail reports an error, if there is one and it has not been reported.
func (s *Scanner) fail(at files.Location, err error) {
	if err != nil && !errors.Is(err, errReported) {
		s.Visit(Item{Location: at, Err: err})
	}
}
