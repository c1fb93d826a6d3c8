package python

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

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
			case err != nil || path == folder+"/":
			case e.IsDir() && (e.Name() == "build" || strings.HasPrefix(e.Name(), ".") || IsEnvironment(path)):
				return filepath.SkipDir
			case !e.IsDir() && isLibrary(e.Name()) && files.Exists(path):
				found = append(found, path)
			}
			return nil //nolint:nilerr // Python cannot import from a folder that cannot be read
		})
	}
	return found
}

func isLibrary(name string) bool {
	return slices.Contains([]string{".so", ".pyd", ".dll"}, filepath.Ext(name)) || strings.Contains(name, ".so.")
}

// Importable lists the shared libraries and zipped eggs in the environment's sites.
func (e *Env) Importable(installed []*Distribution) []string {
	paths := Modules(e.Sites...)
	for _, site := range e.Sites {
		eggs, _ := filepath.Glob(filepath.Join(escapeGlob(site), "*.egg"))
		paths = append(paths, slices.DeleteFunc(eggs, files.IsDir)...)
	}
	for _, d := range installed { // in folders that Modules passes over
		for _, name := range d.Binaries {
			if file := filepath.Join(d.Site, name); isLibrary(path.Base(name)) && files.Exists(file) {
				paths = append(paths, file)
			}
		}
	}
	return list.Distinct(paths)
}

// Built lists the modules that setuptools has left in a project's build folder. While they are newer than their
// sources it builds nothing.
func Built(project string) []string {
	folders, _ := filepath.Glob(filepath.Join(escapeGlob(project), "build", "lib*"))
	return Modules(folders...)
}

// librariesBeside lists the libraries that an editable distribution loads from elsewhere in its project. Projects whose Python is
// only a binding, such as MXNet, TVM and XGBoost, keep it in a subfolder, and name the library after the package.
func (d *Distribution) librariesBeside() []string {
	var found []string
	for _, folder := range d.Editable {
		isBinding := strings.HasPrefix(filepath.Base(folder), "python") && !IsEnvironment(filepath.Dir(folder))
		for _, dir := range within(folder, "../lib", "../lib64", "../build", "../build/lib", "../../lib", "../../build", "build/lib", "build", "..") {
			entries, _ := os.ReadDir(dir)
			for _, e := range entries {
				isNamed := slices.ContainsFunc(append([]string{d.Name}, d.Packages...), func(name string) bool {
					return strings.HasPrefix(NormalName(strings.TrimPrefix(e.Name(), "lib"))+"-", NormalName(name)+"-")
				})
				if strings.HasPrefix(e.Name(), "lib") && isLibrary(e.Name()) && (isNamed || isBinding && dir == filepath.Join(folder, "../lib")) {
					found = append(found, filepath.Join(dir, e.Name()))
				}
			}
		}
	}
	if found == nil {
		return nil
	}
	inside := list.Map(Modules(d.Editable...), filepath.Base) // of those, the others are only the build's copies
	return list.Filter(found, func(path string) bool { return files.Exists(path) && !slices.Contains(inside, filepath.Base(path)) })
}

// IsEnvironment reports whether a folder is a virtual or conda environment.
func IsEnvironment(dir string) bool {
	return files.Exists(filepath.Join(dir, "pyvenv.cfg")) || files.Exists(filepath.Join(dir, "conda-meta"))
}

// Outside lists what a site's .pth files add to the search path from outside it, eggs aside.
func Outside(site string) []string {
	var folders []string
	names, _ := filepath.Glob(filepath.Join(escapeGlob(site), "*.pth"))
	for _, name := range names {
		for line := range strings.Lines(readSmall(name)) {
			if dir := strings.TrimSpace(line); filepath.IsAbs(dir) && files.IsDir(dir) && !strings.HasPrefix(dir, site) {
				folders = append(folders, dir)
			}
		}
	}
	return folders
}
