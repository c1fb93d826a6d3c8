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
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() || len(paths) == 1 {
			w.follow(path, len(paths) == 1)
		} else {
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

type walker struct {
	*Scanner
	done  sync.WaitGroup
	links []string
}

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
		w.spawn(&w.done, func() {
			if !w.readFile(place{at: onDisk(path)}, path) && named {
				w.fail(onDisk(path), ErrFormat)
			}
		})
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
	if err != nil {
		w.fail(onDisk(dir), err)
	}
	for _, e := range entries {
		path, isLink := filepath.Join(dir, e.Name()), e.Type()&fs.ModeSymlink != 0
		switch {
		case w.Guide != nil && w.Guide.Avoids(path, e.IsDir() || isLink && files.IsDir(path)):
		case isLink:
			w.links = append(w.links, path)
		default:
			w.enter(path, filepath.Join(resolved, e.Name()), e.Type(), false)
		}
	}
}

func (s *Scanner) readFile(p place, path string) (known bool) {
	r, closeFile, err := files.OpenRegular(path)
	if err != nil {
		s.fail(p.at, err)
		return true
	}
	defer closeFile()
	p.disk = path
	if p.budget == nil {
		p.budget = newBudget(r.Size())
	}
	return s.read(p, r)
}
