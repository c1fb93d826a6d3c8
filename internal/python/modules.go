package python

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/list"
)

// Modules lists the shared libraries under folders that are not sites, leaving out build folders, whose
// copies are never imported.
func Modules(folders ...string) []string {
	var found []string
	for _, folder := range folders {
		_ = filepath.WalkDir(folder+"/", func(path string, e os.DirEntry, err error) error {
			switch {
			case err != nil, path == folder+"/":
			case !e.IsDir():
				if isLibrary(path) {
					found = append(found, path)
				}
			case e.Name() == "build", strings.HasPrefix(e.Name(), "."), IsEnvironment(path):
				return filepath.SkipDir
			}
			return nil //nolint:nilerr // Python cannot import from a folder that cannot be read
		})
	}
	return found
}

// isLibrary reports whether a path has the name of a shared library, and is no link that dangles.
func isLibrary(path string) bool {
	return archdb.KindOfLibrary(filepath.Base(path)).IsShared() && files.Exists(path)
}

// Libraries lists the shared libraries that conda installs outside site-packages.
func (e *Env) Libraries() []string {
	if e.Conda == "" {
		return nil
	}
	lib := filepath.Join(e.Conda, "lib")
	if e.IsWindows {
		lib = filepath.Join(e.Conda, "Library", "bin")
	}
	var libraries []string
	entries, _ := os.ReadDir(lib)
	for _, entry := range entries {
		switch path := filepath.Join(lib, entry.Name()); {
		case entry.IsDir() && !strings.HasPrefix(entry.Name(), "python"): // plug-ins, such as OpenMM's
			libraries = append(libraries, Modules(path)...)
		case isLibrary(path):
			libraries = append(libraries, path)
		}
	}
	return libraries
}

// Importable lists the shared libraries and zipped eggs in the environment's sites.
func (e *Env) Importable(installed []*Distribution) []string {
	paths := Modules(e.Sites...)
	for _, site := range e.Sites {
		paths = append(paths, slices.DeleteFunc(glob(site, "*.egg"), files.IsDir)...)
	}
	for _, d := range installed { // in folders that Modules passes over
		paths = append(paths, list.Filter(within(d.Site, d.Binaries...), isLibrary)...)
	}
	return list.Distinct(paths)
}

// Built lists the modules that setuptools has left in a project's build folder. While they are newer than their
// sources it builds nothing.
func Built(project string) []string { return Modules(glob(project, "build/lib*")...) }

// Outside lists what a site's .pth files add to the search path from outside it, eggs aside.
func Outside(site string) []string {
	var folders []string
	for _, name := range glob(site, "*.pth") {
		for line := range strings.Lines(readText(name)) {
			dir := strings.TrimSpace(line)
			if filepath.IsAbs(dir) && files.IsDir(dir) && !strings.HasPrefix(dir, site) {
				folders = append(folders, dir)
			}
		}
	}
	return folders
}
