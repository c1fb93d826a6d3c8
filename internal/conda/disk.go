package conda

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
)

// Above finds the packages that own files on disk, in the folders above them. Its zero value is ready.
type Above struct {
	folders map[string]*folder
}

// folder is an environment, an unpacked package, or neither.
type folder struct {
	path     string
	unpacked *Package
	unread   []string // records
	owners   map[string]*Package
}

// Owner returns the package that a file belongs to, or nil.
func (a *Above) Owner(file string) *Package {
	abs, _ := filepath.Abs(file)
	for _, path := range slices.Compact([]string{files.Real(abs), abs}) {
		for _, dir := range files.Upward(filepath.Dir(path)) {
			name, _ := filepath.Rel(dir, path)
			if p := a.folder(dir).owner(filepath.ToSlash(name)); p != nil {
				return p
			}
		}
	}
	return nil
}

func (a *Above) folder(dir string) *folder {
	if f := a.folders[dir]; f != nil {
		return f
	}
	f := &folder{path: dir, owners: map[string]*Package{}}
	entries, _ := os.ReadDir(filepath.Join(dir, recordFolder))
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".json" {
			f.unread = append(f.unread, e.Name())
		}
	}
	if r, closeFile, err := files.OpenRegular(filepath.Join(dir, indexFile)); err == nil {
		defer closeFile()
		f.unpacked = packed(r, dir)
	}
	if a.folders == nil {
		a.folders = map[string]*folder{}
	}
	a.folders[dir] = f
	return f
}

// owner reads records only until one has the file, and first those whose package its path names.
func (f *folder) owner(name string) *Package {
	if f.unpacked != nil || f.owners[name] != nil {
		return cmp.Or(f.unpacked, f.owners[name])
	}
	likeness := func(record string) int {
		if own := recorded(record, "").Name; strings.Contains(path.Base(name), own) {
			return len(own)
		}
		return 0
	}
	slices.SortStableFunc(f.unread, func(a, b string) int { return likeness(b) - likeness(a) })
	for ; f.owners[name] == nil && len(f.unread) > 0; f.unread = f.unread[1:] {
		f.read(f.unread[0])
	}
	return f.owners[name]
}

func (f *folder) read(record string) {
	r, closeFile, err := files.OpenRegular(filepath.Join(f.path, recordFolder, record))
	if err != nil {
		return
	}
	defer closeFile()
	p := recorded(record, f.path)
	for _, name := range fileList(r) {
		f.owners[name] = p
	}
}
