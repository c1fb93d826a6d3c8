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
	"archc/compiler/mirror"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/record"
	"archc/plugins/projects"
)

// Kind is a part of the cache.
type Kind string

// The parts.
const (
	Mirrors  Kind = "mirrors"
	Packages Kind = "packages" // what pip and uv built under each policy
	Notes    Kind = "notes"    // copies of records, edited options files, how much memory compiles took, and allocations that were checked
)

// RunsFolder holds what a command made, where that could not be kept beside the build.
const RunsFolder = "runs"

// noteFolders hold what can be made again. Releases up to 412b151 left their copies of archc in "programs".
var noteFolders = []string{
	record.CacheFolder, RunsFolder, compiler.OptionsFolder, compiler.HealthyFolder, "memory", "slurm", "programs",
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
	c := Contents{Path: path}
	var notes []string
	for _, folder := range noteFolders {
		notes = append(notes, entriesOf(folder)...)
	}
	outside := func(folders []string) []string {
		return list.Filter(list.Distinct(folders), func(dir string) bool { return !strings.HasPrefix(dir, path+"/") })
	}
	stores, packages := list.Filter(mirror.Stores(), files.IsDir), Part{Kind: Packages}
	for _, policy := range entriesOf(projects.CacheFolder) {
		built := projects.Built(policy)
		if size := sizeOf(built); size > 0 {
			packages.Count, packages.Size = packages.Count+1, packages.Size+size
			packages.Elsewhere = outside(append(packages.Elsewhere, list.Map(built, filepath.Dir)...))
		}
	}
	c.Parts = []Part{
		{Kind: Mirrors, Count: len(mirror.Stored()), Size: sizeOf(stores), Elsewhere: outside(stores)},
		packages,
		{Kind: Notes, Count: len(notes), Size: sizeOf(notes)},
	}
	for _, p := range c.Parts {
		c.Size += p.Size
	}
	return c
}

// entriesOf lists the paths in one of the cache's folders, but for those that are still being written.
func entriesOf(folder string) []string {
	dir, exists := files.PeekCache(folder)
	if !exists {
		return nil
	}
	return list.Filter(pathsIn(dir), func(path string) bool { return !strings.HasPrefix(filepath.Base(path), ".") })
}

func pathsIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	return list.Map(entries, func(e fs.DirEntry) string { return filepath.Join(dir, e.Name()) })
}

// sizeOf adds up the files under some paths. It follows no symbolic link, and counts a file with several names once.
func sizeOf(paths []string) int64 {
	var total int64
	seen := map[int64][]fs.FileInfo{} // by size
	for _, path := range paths {
		_ = filepath.WalkDir(path, func(_ string, e fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil && e.Type().IsRegular() {
				info, _ = e.Info()
			}
			const worthTelling = 1 << 20
			switch {
			case info == nil: // what cannot be read is not counted
			case info.Size() < worthTelling:
				total += info.Size()
			case !slices.ContainsFunc(seen[info.Size()], func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
				total += info.Size()
				seen[info.Size()] = append(seen[info.Size()], info)
			}
			return nil
		})
	}
	return total
}
