// Package store recognises where other tools keep their own copies of files: the stores of version control, and the
// caches of package managers. Those tools count on the contents, and they are how a user gets an original back.
package store

import "path/filepath"

// Store is a folder that belongs to another tool, or a single file that is filed under its digest.
type Store struct {
	Top  string // its path
	Kind string // in words, such as "Git's store"

	isOnlyTagged bool // nothing but a CACHEDIR.TAG says so
}

// Finder finds the store that a path lies in, and remembers what it has seen of the disk. Its zero value is ready, and
// it is for one goroutine. The paths that it takes are absolute, and have no links in them.
type Finder struct {
	folders map[string]*Store
	files   map[string]*Store
}

// OfFile returns the innermost store that a file lies in, or nil.
func (f *Finder) OfFile(path string) *Store {
	if f.files == nil {
		f.files = map[string]*Store{}
	}
	if _, known := f.files[path]; !known {
		f.files[path] = f.OfFolder(filepath.Dir(path))
		if isNamedByDigest(path) {
			f.files[path] = &Store{Top: path, Kind: "a store that names files by their contents"}
		}
	}
	return f.files[path]
}

// OfFolder returns the innermost store that a folder is, or lies in; or nil.
func (f *Finder) OfFolder(dir string) *Store {
	if f.folders == nil {
		f.folders = map[string]*Store{}
	}
	if _, known := f.folders[dir]; !known {
		var above *Store
		if parent := filepath.Dir(dir); parent != dir {
			above = f.OfFolder(parent)
		}
		f.folders[dir] = storeAt(dir, above)
	}
	return f.folders[dir]
}

// storeAt returns the innermost store that a folder is or lies in, given the store of its parent.
func storeAt(dir string, above *Store) *Store {
	for _, s := range signs() {
		if s.matches(dir) {
			return &Store{Top: dir, Kind: s.Kind}
		}
	}
	if above == nil && hasAny(dir, "CACHEDIR.TAG") {
		above = &Store{Top: dir, Kind: "a cache", isOnlyTagged: true}
	}
	if above != nil && above.isOnlyTagged && isWorkplace(dir) {
		return nil
	}
	return above
}
