package run

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/record"
	"archc/plugins"
)

// maxWalked bounds the search of a folder, which may turn out to be someone's whole home.
const maxWalked = 300_000

// tree is what lies under a folder.
type tree struct {
	files        []string
	aside        []string // files in hidden and linked folders, which often hold other people's
	links        []string // to files
	folders      []plugins.Folder
	environments []string // Python's, which are not entered
	records      []string // the folders that have a record.Folder
	skipped      []string
	isCut        bool // there was more than maxWalked
}

// walker leaves out what never holds a build's outputs, and the subfolders that skip accepts.
type walker struct {
	tree
	skip    func(dir string, kept []plugins.Folder) bool // may be nil
	closed  []string                                     // real paths
	visited map[string]bool
	later   []string // hidden and linked folders, so that they cannot use up the bound first
	seen    int
}

func walk(root string, skip func(dir string, kept []plugins.Folder) bool) tree {
	userCache, _ := os.UserCacheDir()
	ownCache, _ := files.PeekCache("")
	closed := []string{
		"/proc", "/sys", "/dev", os.TempDir(), userCache, ownCache, os.Getenv("CCACHE_DIR"), os.Getenv("SCCACHE_DIR"),
	}
	w := &walker{skip: skip, visited: map[string]bool{}}
	w.closed = list.Map(list.Filter(closed, func(dir string) bool { return dir != "" }), files.Real)
	for _, above := range files.Upward(files.Real(root)) { // a link may lead back up
		w.visited[above] = true
	}
	w.read(root, files.Real(root), plugins.Folders(root), false)
	for i := 0; i < len(w.later); i++ {
		w.enter(w.later[i], files.Real(w.later[i]), true)
	}
	return w.tree
}

func (w *walker) enter(dir, real string, isAside bool) {
	if w.visited[real] || slices.Contains(w.closed, real) {
		return
	}
	if holdsNoOutput(dir) {
		w.environments = append(w.environments, list.Filter([]string{dir}, python.IsEnvironment)...)
		return
	}
	w.visited[real] = true
	kept := plugins.Folders(dir)
	if w.skip != nil && w.skip(dir, kept) {
		w.skipped = append(w.skipped, dir)
		return
	}
	w.read(dir, real, kept, isAside)
}

func (w *walker) read(dir, real string, kept []plugins.Folder, isAside bool) {
	for _, f := range kept {
		w.folders = append(w.folders, f)
		w.closed = append(w.closed, list.Map(f.Probes, files.Real)...)
	}
	entries, _ := os.ReadDir(dir) // a folder that cannot be read was not written by this build
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		isHidden := strings.HasPrefix(e.Name(), ".") && e.Name() != ".libs" // where libtool puts its libraries
		w.seen++
		switch {
		case w.seen > maxWalked:
			w.isCut = true
			return
		case e.Name() == record.Folder:
			w.records = append(w.records, dir)
		case e.Type().IsRegular() && isAside:
			w.aside = append(w.aside, path)
		case e.Type().IsRegular():
			w.files = append(w.files, path)
		case e.IsDir() && !isHidden:
			w.enter(path, filepath.Join(real, e.Name()), isAside)
		case files.IsDir(path):
			w.later = append(w.later, path)
		case e.Type()&fs.ModeSymlink != 0 && !isAside:
			w.links = append(w.links, path)
		}
	}
}

// holdsNoOutput reports whether a folder is version control's, a Python environment, a toolkit, a hidden cache, or a
// build system's place for probes.
func holdsNoOutput(dir string) bool {
	name := filepath.Base(dir)
	isCache := strings.HasPrefix(name, ".") && files.Exists(filepath.Join(dir, "CACHEDIR.TAG"))
	isToolkit := files.Exists(filepath.Join(dir, "bin", "nvcc")) && files.Exists(filepath.Join(dir, "nvvm"))
	isVersionControls := slices.Contains([]string{".git", ".hg", ".svn", ".jj"}, name)
	return isVersionControls || isCache || isToolkit || rewrite.IsProbeFolder(name) || python.IsEnvironment(dir)
}

func filesUnder(roots ...string) []string {
	var paths []string
	for _, root := range roots {
		paths = append(paths, walk(root, nil).files...)
	}
	return paths
}
