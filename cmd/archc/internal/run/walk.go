package run

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler/rewrite"
	"archc/plugins"
	"archc/plugins/build"
	"archc/plugins/python"
)

// maxWalked bounds the search of a folder, which may turn out to be someone's whole home.
const maxWalked = 300_000

// tree is what lies under a folder.
type tree struct {
	files   []string
	folders []build.Folder
}

// walk leaves out hidden folders, Python environments, build systems' probes, and the subfolders that skip accepts.
func walk(root string, skip func(dir string, kept []build.Folder) bool) tree {
	var t tree
	var probes []string
	seen := 0
	_ = filepath.WalkDir(root+"/", func(path string, e fs.DirEntry, err error) error {
		path = filepath.Clean(path)
		seen++
		switch isRoot := seen == 1; {
		case seen > maxWalked:
			return filepath.SkipAll
		case err != nil:
		case e.Type().IsRegular():
			t.files = append(t.files, path)
		case !e.IsDir():
		case !isRoot && (holdsNoOutput(path) || slices.Contains(probes, path)):
			return filepath.SkipDir
		default:
			kept := plugins.Folders(path)
			if !isRoot && skip != nil && skip(path, kept) {
				return filepath.SkipDir
			}
			for _, f := range kept {
				t.folders, probes = append(t.folders, f), append(probes, f.Probes...)
			}
		}
		return nil //nolint:nilerr // a folder that cannot be read was not written by this build
	})
	return t
}

func holdsNoOutput(dir string) bool {
	name := filepath.Base(dir)
	isHidden := strings.HasPrefix(name, ".") && name != ".libs" // where libtool puts its libraries
	return isHidden || slices.Contains([]string{"/proc", "/sys", "/dev"}, dir) || rewrite.IsProbeFolder(name) || python.IsEnvironment(dir)
}

func filesUnder(roots ...string) []string {
	var paths []string
	for _, root := range roots {
		paths = append(paths, walk(root, nil).files...)
	}
	return paths
}
