// Package cache shows and trims archc's cache. Nothing in it decides a verdict, but any build folder or program may
// point at a mirror, so a mirror keeps its path, its links and a working shim.
package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler"
	"archc/compiler/budget"
	"archc/compiler/mirror"
	"archc/internal/fetch"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/toolkits"
	"archc/plugins/projects"
)

// Kind is a part of the cache.
type Kind string

// The parts.
const (
	Mirrors  Kind = "mirrors"
	Packages Kind = "packages" // what pip and uv built under each policy
	Notes    Kind = "notes"    // all that is in noteFolders
)

// RunsFolder holds what a command made, where that could not be kept beside the build.
const RunsFolder = "runs"

// noteFolders hold what can be made again.
var noteFolders = []string{
	record.CacheFolder, RunsFolder, compiler.OptionsFolder, compiler.HealthyFolder, budget.HistoryFolder,
	toolkits.PassedFolder,
	"slurm",    // the allocations that have been checked
	"programs", // where releases up to 412b151 left their copies of archc
}

// Part is how much the cache holds of one kind.
type Part struct {
	Kind  Kind  `json:"kind"`
	Count int   `json:"count"`
	Size  int64 `json:"size"`

	Elsewhere []string `json:"elsewhere,omitempty"` // the folders outside the cache's path that hold it
}

// Contents is what the cache holds.
type Contents struct {
	Path  string `json:"path"`
	Size  int64  `json:"size"`
	Parts []Part `json:"parts"`
}

// Read measures the cache, and makes nothing.
func Read() Contents {
	path, _ := files.PeekCache("")
	outside := func(folders []string) []string {
		return list.Filter(list.Distinct(folders), func(dir string) bool { return !strings.HasPrefix(dir, path+"/") })
	}
	packages := Part{Kind: Packages}
	for _, policy := range entriesOf(projects.CacheFolder) {
		built := projects.Built(policy)
		if size := sizeOf(built); size > 0 {
			packages.Count++
			packages.Size += size
			packages.Elsewhere = outside(append(packages.Elsewhere, list.Map(built, filepath.Dir)...))
		}
	}
	stores := list.Filter(mirror.Stores(), files.IsDir)
	mirrors := Part{Kind: Mirrors, Count: len(mirror.Stored()), Size: sizeOf(stores), Elsewhere: outside(stores)}
	mirrors.Size -= sizeOf(fetchedFolders())
	notePaths := entriesOf(noteFolders...)
	notes := Part{Kind: Notes, Count: len(notePaths), Size: sizeOf(notePaths)}
	size := mirrors.Size + packages.Size + notes.Size
	return Contents{Path: path, Size: size, Parts: []Part{mirrors, packages, notes}}
}

// fetchedFolders lie among the mirrors, but are no cache: `archc toolkit` lists and removes them.
func fetchedFolders() []string {
	return list.Map(fetch.All(), func(f fetch.Fetched) string { return f.Folder })
}

// entriesOf lists the paths in some of the cache's folders, except drafts that are still being written.
func entriesOf(folders ...string) []string {
	var paths []string
	for _, folder := range folders {
		if dir, exists := files.PeekCache(folder); exists {
			paths = append(paths, pathsIn(dir)...)
		}
	}
	return list.Filter(paths, func(path string) bool { return !strings.HasPrefix(filepath.Base(path), ".") })
}

func pathsIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	return list.Map(entries, func(e fs.DirEntry) string { return filepath.Join(dir, e.Name()) })
}

// sizeOf adds up the files under some paths. It follows no symbolic link, and counts a file with several names once.
func sizeOf(paths []string) int64 {
	const large = 1 << 20 // a smaller file is not worth looking for under other names
	var total int64
	seen := map[int64][]fs.FileInfo{} // the large files, by size
	for _, path := range paths {
		_ = filepath.WalkDir(path, func(_ string, e fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil && e.Type().IsRegular() {
				info, _ = e.Info()
			}
			isSameFile := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
			switch {
			case info == nil: // what cannot be read is not counted
			case info.Size() < large:
				total += info.Size()
			case !slices.ContainsFunc(seen[info.Size()], isSameFile):
				total += info.Size()
				seen[info.Size()] = append(seen[info.Size()], info)
			}
			return nil
		})
	}
	return total
}
