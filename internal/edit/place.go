package edit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/store"
)

// disk is what one run has learnt of the files around those that it edits. Its zero value is ready.
type disk struct {
	stores   store.Finder
	listings listings
}

// resolved returns an absolute path without links, as far as the path is there.
func resolved(path string) string {
	if cwd, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = cwd + "/" + path // not joined, since ".." after a link is not the folder that holds the link
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if dir == "" {
		return path
	}
	return filepath.Join(resolved(dir), name)
}

// entryOf resolves the folders of a path, and not its last name.
func entryOf(path string) string {
	dir, name := filepath.Split(path)
	return filepath.Join(resolved(dir), name)
}

// chainOf returns a path's own entry, and then each that its links lead to.
func chainOf(path string) []string {
	const mostLinks = 40 // as Linux follows
	chain := []string{entryOf(path)}
	for range mostLinks {
		link := chain[len(chain)-1]
		target, err := os.Readlink(link)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(link) + "/" + target
		}
		chain = append(chain, entryOf(target))
	}
	return chain
}

// nameIn returns the way from a folder to a path. Both are resolved, so there is one. filepath.IsLocal tells whether it
// stays inside the folder.
func nameIn(folder, path string) string {
	name, _ := filepath.Rel(folder, path)
	return name
}

// placeOf returns what an edit of a path replaces. That is the file which it leads to, unless the file is only borrowed
// from a store or a cache: then it is the last link on the way that is the user's own.
func (k *disk) placeOf(path string) string {
	if files.IsDir(path) {
		return resolved(path)
	}
	chain := chainOf(path)
	file := chain[len(chain)-1]
	for _, link := range slices.Backward(chain[:len(chain)-1]) {
		if k.stores.OfFolder(filepath.Dir(link)) != nil { // the link is not the user's own
			continue
		}
		if k.stores.OfFile(file) != nil || k.isLinkedByInstaller(link, file) {
			return link
		}
	}
	return file
}

// isLinkedByInstaller recognises a cache that has no other sign: a package's own file is a link out of its environment.
func (k *disk) isLinkedByInstaller(link, file string) bool {
	environment, isInOne := list.Find(files.Upward(filepath.Dir(link)), python.IsEnvironment)
	return isInOne && !filepath.IsLocal(nameIn(environment, file)) && len(k.listings.mentionsOf(link)) > 0
}

// guide keeps a scan out of stores, and has it visit each link that would be replaced.
type guide struct {
	*disk
	avoided []PathNote // the stores, by the path that the walk took
}

func (g *guide) PlaceOf(path string) string { return g.placeOf(path) }

// Avoids passes over stores, and over another run's drafts, which are about to go. It lets a walk go on that started
// inside a store, so that the files there are refused by name.
func (g *guide) Avoids(path string, isFolder bool) bool {
	if isDraft := files.IsDraft(path); isDraft || !isFolder {
		return isDraft
	}
	entry := entryOf(path)
	if g.stores.OfFolder(filepath.Dir(entry)) != nil {
		return false
	}
	for _, dir := range []string{entry, resolved(entry)} {
		if s := g.stores.OfFolder(dir); s != nil && s.Top == dir {
			if note := (PathNote{path, s.Kind}); !slices.Contains(g.avoided, note) {
				g.avoided = append(g.avoided, note)
			}
			return true
		}
	}
	return false
}
