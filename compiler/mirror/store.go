package mirror

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
)

// A store is a folder that holds mirrors, and the copy of archc that they share.
//
// Builds put a mirror's path into Makefiles, flags and run paths without a thought, so it has to be plain. PyTorch also
// drops the user's list of architectures if any flag holds the word "arch", which rules out archc's own name. And build
// folders go on pointing at a mirror, so the cache, which anybody may empty, is only the second choice.
type store struct {
	path     string
	isPublic bool // it lies in a folder that all users write to
}

const (
	storeName     = "nvcc-shim"
	programFolder = "programs"

	// earlierStore, in archc's cache, is where releases up to 412b151 put mirrors. Build folders still point there.
	earlierStore = "home"
)

// stores lists the places for new mirrors, the best first.
func stores() []store {
	var all []store
	data := os.Getenv("XDG_DATA_HOME")
	if home, err := os.UserHomeDir(); err == nil && !filepath.IsAbs(data) {
		data = filepath.Join(home, ".local", "share")
	}
	cache, _ := os.UserCacheDir()
	for _, dir := range list.Filter([]string{data, cache}, filepath.IsAbs) {
		all = append(all, store{path: filepath.Join(dir, storeName)})
	}
	for _, dir := range list.Filter([]string{"/var/tmp", os.TempDir(), "/tmp"}, filepath.IsAbs) {
		name := fmt.Sprintf("%s-%d", storeName, os.Getuid())
		all = append(all, store{path: filepath.Join(dir, name), isPublic: true})
	}
	return all
}

// usableStores lists the stores in which a mirror could be made and run. The stores with a plain path come first.
func usableStores() []store {
	usable := list.Filter(stores(), store.isUsable)
	hasPlainPath := func(s store) bool { return isPlain(s.path) && isPlain(s.realPath()) }
	return slices.Concat(list.Filter(usable, hasPlainPath), usable)
}

// Stores lists the folders that hold the mirrors of this home folder. A public store counts only if new mirrors would
// go there.
func Stores() []string {
	best := list.FirstOr(usableStores(), store{})
	return pathsOf(list.Filter(stores(), func(s store) bool { return !s.isPublic || s == best }))
}

// pathsOf lists the folders of some stores, and earlierStore.
func pathsOf(stores []store) []string {
	earlier, _ := files.PeekCache(earlierStore)
	return list.Distinct(append(list.Map(stores, func(s store) string { return s.path }), earlier))
}

// openStore makes the best store that can be used.
func openStore() (string, error) {
	for _, s := range usableStores() {
		if os.MkdirAll(s.path, 0o755) == nil && !s.isSomeoneElses() {
			return s.path, nil
		}
	}
	return "", errors.New("none of the usual folders can be written to and lets programs run")
}

// StoreFolder makes a folder in the best store, for something else that build folders go on pointing at.
func StoreFolder(name string) (string, error) {
	store, err := openStore()
	if err == nil {
		err = mkdirAll(filepath.Join(store, name))
	}
	if err != nil {
		return "", fix.Advise("set XDG_DATA_HOME to a folder of yours").Errorf("cannot make a folder: %w", err)
	}
	return filepath.Join(store, name), nil
}

var plainPath = text.Pattern(`^[A-Za-z0-9/._+@-]+$`)

// isPlain reports whether a path needs no quotes in a build, and does not mislead PyTorch.
func isPlain(path string) bool { return plainPath().MatchString(path) && !HoldsWordArch(path) }

// HoldsWordArch reports whether PyTorch would think that a flag with this path names an architecture.
func HoldsWordArch(path string) bool { return strings.Contains(path, "arch") }

// nearest returns the store's folder, or the first above it that exists.
func (s store) nearest() string {
	dir, _ := list.Find(files.Upward(s.path), files.Exists)
	return dir
}

func (s store) realPath() string {
	return filepath.Join(files.Real(s.nearest()), strings.TrimPrefix(s.path, s.nearest()))
}

func (s store) isUsable() bool {
	return files.Writable(s.nearest()) && files.RunsPrograms(s.nearest()) && !s.isSomeoneElses()
}

// isSomeoneElses reports whether another user has made the store's folder, or owns the home that it would be made in.
func (s store) isSomeoneElses() bool {
	if s.isPublic {
		_, err := os.Lstat(s.path)
		return err == nil && !files.IsOwnFolder(s.path)
	}
	return !files.IsOwnFolder(files.Real(s.nearest()))
}

// Stored lists the mirrors in Stores.
func Stored() []Mirror {
	var mirrors []Mirror
	for _, path := range InStores("") {
		if m := Mirror(path); m.has(policy.PinsFile) {
			mirrors = append(mirrors, m)
		}
	}
	return mirrors
}

// InStores lists the paths in one folder of each of the Stores, except drafts that are still being written.
func InStores(folder string) []string {
	var paths []string
	for _, store := range Stores() {
		entries, _ := os.ReadDir(filepath.Join(store, folder))
		for _, e := range entries {
			if !strings.HasPrefix(e.Name(), ".") {
				paths = append(paths, filepath.Join(store, folder, e.Name()))
			}
		}
	}
	return paths
}

var mirrorName = text.Pattern(`^[0-9a-f]{16}_*`)

// MentionedIn lists the stores' mirrors that a text names, whether they are still there or not.
func MentionedIn(content string) []Mirror {
	isTrusted := func(s store) bool { return !s.isPublic || !s.isSomeoneElses() }
	var mirrors []Mirror
	for _, dir := range pathsOf(list.Filter(stores(), isTrusted)) {
		for _, after := range strings.Split(content, dir+"/")[1:] {
			if name := mirrorName().FindString(after); name != "" {
				mirrors = append(mirrors, Mirror(filepath.Join(dir, name)))
			}
		}
	}
	return list.Distinct(mirrors)
}

// nameFor names a mirror in a store. The name is padded until a run path through the mirror is longer than the run
// path straight to the toolkit's libraries, which can then take its place in a linked file.
func nameFor(store, key, libraries string) string {
	const spare, longest = 8, 200
	lacking := len(libraries) + spare - len(filepath.Join(store, key, "lib"))
	return key + strings.Repeat("_", min(max(lacking, 0), longest))
}
