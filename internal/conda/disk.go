package conda

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// Above finds the packages that own files on disk, in the folders above them. Its zero value is ready.
type Above struct {
	folders map[string]*folder
}

// folder is an environment, an unpacked package, or neither.
type folder struct {
	path     string
	unpacked *Package
	unread   []string            // the paths of records
	owners   map[string]*Package // by the path from the folder, as far as records have been read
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
	f := &folder{path: dir, unread: recordsIn(dir), owners: map[string]*Package{}}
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

// isLocalBuild reports whether a channel is the folder that conda-build writes to.
func isLocalBuild(channel string) bool {
	return channel == "local" || slices.Contains(strings.Split(channel, "/"), "conda-bld")
}

// owner reads records only until one has the file. It starts with the packages that the file is named after.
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
	for f.owners[name] == nil && len(f.unread) > 0 {
		record := f.unread[0]
		f.unread = f.unread[1:]
		p := recorded(record, f.path)
		p.IsBuiltHere = isLocalBuild(fieldIn[string](record, "channel"))
		for _, file := range fieldIn[[]string](record, "files") {
			f.owners[file] = p
		}
	}
	return f.owners[name]
}

// Environments lists the user's environments, as conda's tools note them.
func Environments() []string {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	listed, _ := files.ReadRegular(filepath.Join(home, ".conda", "environments.txt"), 1<<20)
	return list.Map(slices.Collect(strings.Lines(string(listed))), strings.TrimSpace)
}
