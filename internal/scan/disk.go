package scan

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"archc/internal/files"
)

// ErrFormat is the error of a file that was named, and is neither text nor of any format that archc knows.
var ErrFormat = errors.New("archc does not know this file's format")

// Check returns an error if a path cannot be scanned at all.
func Check(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return &fs.PathError{Op: "read", Path: path, Err: errors.New("not a file or folder")}
	}
	f, err := os.Open(path)
	if err == nil {
		_ = f.Close()
	}
	return err
}

// Scan visits everything under the paths, and returns when all is done. Links are followed, but last, so that
// a file goes by its own name where it can.
func (s *Scanner) Scan(paths ...string) {
	w := walker{Scanner: s}
	defer w.done.Wait()
	for _, path := range paths {
		info, err := os.Lstat(path)
		isFile := err == nil && info.Mode().IsRegular()
		switch isOnly := len(paths) == 1; {
		case path == PipePath && s.Pipe != nil:
			s.readPipe()
		case isFile, isOnly:
			w.follow(path, isOnly)
		default:
			w.links = append(w.links, path)
		}
	}
	for len(w.links) > 0 {
		path := w.links[0]
		w.links = w.links[1:]
		w.follow(path, false)
	}
}

// Forget lets files be visited again.
func (s *Scanner) Forget() { s.seen = nil }

// walker is one call of Scan.
type walker struct {
	*Scanner
	done  sync.WaitGroup
	links []string // yet to be followed
}

// follow visits what a path leads to. If the user named only that file, an unknown format is an error.
func (w *walker) follow(path string, named bool) {
	info, err := os.Stat(path)
	if err != nil { // a link that dangles or loops holds nothing
		if errors.Is(err, fs.ErrPermission) {
			w.fail(onDisk(path), err)
		}
		return
	}
	resolve := files.Real
	if w.Guide != nil {
		resolve = w.Guide.PlaceOf
	}
	w.enter(path, resolve(path), info.Mode(), named)
}

func (w *walker) enter(path, resolved string, mode fs.FileMode, named bool) {
	if w.seen == nil {
		w.seen = map[string]bool{}
	}
	if w.seen[resolved] || w.ignores(onDisk(path)) {
		return
	}
	w.seen[resolved] = true
	switch {
	case slices.Contains([]string{"/proc", "/sys", "/dev"}, resolved):
	case mode.IsRegular():
		w.spawn(&w.done, func() { w.fail(onDisk(path), w.readFile(path, named)) })
	case mode.IsDir():
		for name, isTaken := range w.readImageFolder(path) {
			if isTaken {
				w.seen[files.Real(filepath.Join(resolved, name))] = true
			}
		}
		w.walk(path, resolved)
	}
}

func (w *walker) walk(dir, resolved string) {
	entries, err := os.ReadDir(dir)
	w.fail(onDisk(dir), err)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		switch {
		case w.Guide != nil && w.Guide.Avoids(path, leadsToFolder(path, e)):
		case e.Type()&fs.ModeSymlink != 0:
			w.links = append(w.links, path)
		default:
			w.enter(path, filepath.Join(resolved, e.Name()), e.Type(), false)
		}
	}
}

func leadsToFolder(path string, e fs.DirEntry) bool {
	if e.Type()&fs.ModeSymlink != 0 {
		return files.IsDir(path)
	}
	return e.IsDir()
}

func (s *Scanner) readFile(path string, named bool) error {
	r, closeFile, err := files.OpenRegular(path)
	if err != nil {
		return err
	}
	defer closeFile()
	known := s.read(place{at: onDisk(path), disk: path, budget: newBudget(r.Size())}, r)
	if named && !known {
		return ErrFormat
	}
	return nil
}
