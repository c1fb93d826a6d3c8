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

// Overlay is one policy's cache for one tool.
//
// pip and uv know a wheel that they built by its source alone. So each policy gets a cache of its own that lies inside
// the user's, with links to all that the two can share. What was downloaded is in the user's cache, and what was built
// is in the overlay.
type Overlay struct {
	plugins.Cache
	users        string // the user's own cache
	policyFolder string // the policy's folder in archc's cache, which keeps a link to the overlay
}

// overlayName has no word "arch": uv builds in its cache, and PyTorch looks for that word in every flag.
var overlayName = text.Pattern(`/for-gpus-[0-9a-f]+$`)

// Path is what the tool is told to use as its cache.
func (o Overlay) Path() string {
	return filepath.Join(o.users, o.Under, "for-gpus-"+filepath.Base(o.policyFolder))
}

// In returns the same policy's overlay for the user's cache in a folder. The folder may be an overlay itself, in a
// shell that has archc's variables.
func (o Overlay) In(folder string) Overlay {
	o.users = files.Abs(folder)
	if outer := overlayName().ReplaceAllString(o.users, ""); outer != o.users {
		o.users = strings.TrimSuffix(outer, "/"+o.Under)
	}
	return o
}

// Join links the overlay to the user's cache. First it hands over the shared parts that the tool has begun in the
// overlay. What fails costs only a download. A cache that is not there yet, or is another user's, is left to the tool.
func (o Overlay) Join() {
	_ = files.Link(o.Path(), filepath.Join(o.policyFolder, o.Name+"-"+files.Key(o.users)))
	if !files.IsOwnFolder(files.Real(o.users)) {
		return
	}
	for _, part := range matching(o.Path(), o.Shared...) {
		own, users := o.places(part)
		if !removeDeadLink(own) && !files.Exists(users) && makeParent(users) {
			_ = os.Rename(own, users)
		}
	}
	for _, part := range append(matching(o.users, o.Shared...), o.archivesToShare()...) {
		own, users := o.places(part)
		if relative, err := filepath.Rel(filepath.Dir(own), users); err == nil && makeParent(own) {
			_ = os.Symlink(relative, own) // it may be there already
		}
	}
}

// places returns where a part of the cache lies in the overlay, and in the user's cache.
func (o Overlay) places(part string) (own, users string) {
	return filepath.Join(o.Path(), part), filepath.Join(o.users, part)
}

// archivesToShare lists the unpacked source archives in the user's cache that the overlay lacks, and that have no CUDA
// in them. What is built from such an archive is the same under every policy.
func (o Overlay) archivesToShare() []string {
	var shared []string
	for _, archive := range list.Map(matching(o.users, o.Archives...), filepath.Dir) {
		own, users := o.places(archive)
		removeDeadLink(own)
		if !files.Exists(own) && !mayHoldCUDA(users) {
			shared = append(shared, archive)
		}
	}
	return shared
}

var (
	cudaInName   = text.Pattern(`(?i)\.cuh?$|cuda|nvcc`)
	cudaInRecipe = text.Pattern(`(?i)cuda|nvcc|torch`)
	projectFiles = []string{"setup.py", "pyproject.toml", "CMakeLists.txt", "Cargo.toml"}
)

// mayHoldCUDA looks at the names of the files under a folder, and at how its projects are built.
func mayHoldCUDA(folder string) bool {
	var hasCUDA, hasSources bool // uv can keep a wheel without its sources
	err := filepath.WalkDir(folder, func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hasCUDA = cudaInName().MatchString(e.Name())
		if slices.Contains(projectFiles, e.Name()) {
			hasSources = true
			hasCUDA = cudaInRecipe().MatchString(plugins.Recipe(filepath.Dir(path)))
		}
		if hasCUDA {
			return fs.SkipAll
		}
		return nil
	})
	return hasCUDA || !hasSources || err != nil
}

// Built lists what can be removed of the overlays that a policy's folder leads to.
func Built(policyFolder string) []string {
	var paths []string
	for _, c := range plugins.AllVariables().Caches {
		for _, name := range matching(policyFolder, c.Name+"*") {
			entry := filepath.Join(policyFolder, name)
			overlay := files.Real(entry)
			// A link counts only if it leads to an overlay. A folder is a cache that an earlier release kept here.
			if !isLink(entry) || overlayName().MatchString(overlay) {
				paths = append(paths, removable(overlay, c.Lasting)...)
			}
		}
	}
	return list.Distinct(paths)
}

// removable lists all that is an overlay's alone, but for the lasting parts, which environments may link to.
func removable(overlay string, lasting []string) []string {
	if len(lasting) == 0 {
		return []string{overlay}
	}
	var paths []string
	kept := matching(overlay, lasting...)
	for _, part := range matching(overlay, "*") {
		if path := filepath.Join(overlay, part); !slices.Contains(kept, part) && !isLink(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// matching returns the paths from a folder that match any of the patterns.
func matching(folder string, patterns ...string) []string {
	var found []string
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(folder), pattern) // the patterns are well formed
		found = append(found, names...)
	}
	return found
}

// makeParent makes the folder that a path lies in, and reports whether the folder is there.
func makeParent(path string) bool { return os.MkdirAll(filepath.Dir(path), 0o777) == nil }

// removeDeadLink removes a link to a part that the user has cleaned, and reports whether the path was such a link.
func removeDeadLink(path string) bool {
	isDead := isLink(path) && !files.Exists(path)
	if isDead {
		_ = os.Remove(path)
	}
	return isDead
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
