package record

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"archc/internal/files"
	"archc/internal/list"
)

// Folder is the name of the folder in which archc keeps what it knows of a build, beside that build.
const Folder = ".archc"

const recordEnding = ".record"

// MakeFolder makes the Folder in dir, hidden from git, and returns its path.
func MakeFolder(dir string) (string, error) {
	folder := filepath.Join(dir, Folder)
	if err := os.Mkdir(folder, 0o777); err != nil && !files.IsDir(folder) {
		return "", err
	}
	files.GiveToFolderOwner(folder)
	return folder, files.Write(filepath.Join(folder, ".gitignore"), []byte("*\n"), 0o644)
}

// Keep stores entries beside the build in dir, in the place of any that were stored under the same name.
func Keep(dir, name string, entries []Entry) error {
	folder, err := MakeFolder(dir)
	if err != nil {
		return err
	}
	return Save(filepath.Join(folder, files.Key(name)+recordEnding), entries)
}

// Kept reads the entries that are stored in some folders and in the folders above them, the oldest first.
func Kept(dirs ...string) []Entry {
	var above []string
	for _, dir := range list.Distinct(dirs) {
		above = append(above, files.Upward(dir)...)
	}
	written := map[string]time.Time{}
	for _, dir := range list.Distinct(above) {
		names, _ := os.ReadDir(filepath.Join(dir, Folder))
		for _, name := range names {
			info, err := name.Info()
			// Another user's record, as under /tmp, must not exempt anything.
			if err == nil && filepath.Ext(name.Name()) == recordEnding && files.Trusted(info) {
				written[filepath.Join(dir, Folder, name.Name())] = info.ModTime()
			}
		}
	}
	byAge := func(a, b string) int { return written[a].Compare(written[b]) }
	var all []Entry
	for _, path := range slices.SortedFunc(maps.Keys(written), byAge) {
		entries, _ := read(path) // without them, the bytes decide
		all = append(all, entries...)
	}
	return all
}
