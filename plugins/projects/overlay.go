package projects

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
	"archc/plugins"
)

// pip and uv know a wheel that they built by its source alone. So each policy gets an overlay: a cache of its own that
// lies inside the user's, with links to all that the two can share. What was downloaded is in the user's cache, and what
// was built is in the overlay.

// Overlay is one policy's cache for one tool.
type Overlay struct {
	plugins.Cache
	users  string // the user's own cache
	policy string // the policy's folder in archc's cache, which keeps a link to the overlay
}

// overlayName has no word "arch": uv builds in its cache, and PyTorch looks for that word in every flag.
var overlayName = text.Pattern(`/for-gpus-[0-9a-f]+$`)

// Path is what the tool is told to use as its cache.
func (o Overlay) Path() string {
	return filepath.Join(o.users, o.Under, "for-gpus-"+filepath.Base(o.policy))
}

// In returns the same policy's overlay for the user's cache in a folder.
func (o Overlay) In(folder string) Overlay {
	o.users = files.Abs(folder)
	if outer := overlayName().ReplaceAllString(o.users, ""); outer != o.users { // a shell has archc's variables
		o.users = strings.TrimSuffix(outer, "/"+o.Under)
	}
	return o
}

// Join links the overlay to the user's cache, after it has handed over the shared parts that the tool has begun in it.
// What fails costs only a download. A cache that is not there yet, or is another user's, is left to the tool.
func (o Overlay) Join() {
	_ = files.Link(o.Path(), filepath.Join(o.policy, o.Name+"-"+files.Key(o.users)))
	if !files.IsOwnFolder(files.Real(o.users)) {
		return
	}
	for _, part := range o.sharedIn(o.Path()) {
		own, users := filepath.Join(o.Path(), part), filepath.Join(o.users, part)
		if isLink(own) && !files.Exists(own) {
			_ = os.Remove(own) // the user has cleaned that part
		} else if !files.Exists(users) && os.MkdirAll(filepath.Dir(users), 0o777) == nil {
			_ = os.Rename(own, users)
		}
	}
	for _, part := range slices.Concat(o.sharedIn(o.users), o.withoutCUDA()) {
		own := filepath.Join(o.Path(), part)
		if relative, err := filepath.Rel(filepath.Dir(own), filepath.Join(o.users, part)); err == nil && os.MkdirAll(filepath.Dir(own), 0o777) == nil {
			_ = os.Symlink(relative, own) // it may be there already
		}
	}
}

func (o Overlay) sharedIn(cache string) []string { return matching(cache, o.Shared) }

// withoutCUDA lists the unpacked source archives in the user's cache that have no CUDA in them. What is built from those
// is the same under every policy.
func (o Overlay) withoutCUDA() []string {
	var shared []string
	for _, archive := range matching(o.users, o.Archives) {
		archive = filepath.Dir(archive)
		own := filepath.Join(o.Path(), archive)
		if isLink(own) && !files.Exists(own) {
			_ = os.Remove(own)
		}
		if !files.Exists(own) && !mayHoldCUDA(filepath.Join(o.users, archive)) {
			shared = append(shared, archive)
		}
	}
	return shared
}

var (
	cudaInName   = text.Pattern(`(?i)\.cuh?$|cuda|nvcc`)
	cudaInRecipe = text.Pattern(`(?i)cuda|nvcc|torch`)
)

// mayHoldCUDA looks at the names of the files under a folder, and at how its projects are built.
func mayHoldCUDA(folder string) bool {
	found, hasSources := false, false // uv can keep a wheel without its sources
	err := filepath.WalkDir(folder, func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isProject := slices.Contains([]string{"setup.py", "pyproject.toml", "CMakeLists.txt", "Cargo.toml"}, e.Name())
		hasSources = hasSources || isProject
		found = cudaInName().MatchString(e.Name()) || isProject && cudaInRecipe().MatchString(plugins.Recipe(filepath.Dir(path)))
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found || !hasSources || err != nil
}

// Built lists what can be removed of the overlays that a policy's folder leads to: all that is theirs alone, but for
// what environments may link to.
func Built(policy string) []string {
	var paths []string
	for _, c := range allCaches() {
		for _, name := range matching(policy, []string{c.Name + "*"}) {
			overlay := files.Real(filepath.Join(policy, name))
			if isLink(filepath.Join(policy, name)) && !overlayName().MatchString(overlay) {
				continue
			}
			if c.Lasting == nil {
				paths = append(paths, overlay)
				continue
			}
			lasting := matching(overlay, c.Lasting)
			for _, part := range matching(overlay, []string{"*"}) {
				if path := filepath.Join(overlay, part); !slices.Contains(lasting, part) && !isLink(path) {
					paths = append(paths, path)
				}
			}
		}
	}
	return list.Distinct(paths)
}

// matching returns the paths from a folder that match any of the patterns.
func matching(folder string, patterns []string) []string {
	var found []string
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(folder), pattern) // the patterns are well formed
		found = append(found, names...)
	}
	return found
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
