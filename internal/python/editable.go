package python

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// developed returns the distribution of an .egg-link, which `setup.py develop` puts into a site.
func developed(site, link string) *Distribution {
	project, _, _ := strings.Cut(readText(link), "\n")
	return &Distribution{
		Name:     strings.TrimSuffix(filepath.Base(link), ".egg-link"),
		Site:     site + "/",
		Metadata: link,
		Origin:   project,
		Editable: []string{project},
	}
}

// editableFolders reads where an editable install points: the lines of its .pth files, and the paths in
// setuptools' finder. Other back ends' finders are not read, so if neither names a folder, it is the project's.
func (d *Distribution) editableFolders() []string {
	var candidates, folders []string
	for _, name := range d.Binaries {
		if strings.HasSuffix(name, ".pth") || strings.HasPrefix(name, "__editable__") {
			candidates = append(candidates, pathsIn(readText(d.Site+name))...)
		}
	}
	for _, dir := range candidates {
		if filepath.IsAbs(dir) && dir != "/" && files.IsDir(dir) && !slices.Contains(folders, filepath.Clean(dir)) {
			folders = append(folders, filepath.Clean(dir))
		}
	}
	if len(folders) == 0 && files.IsDir(d.Origin) {
		return []string{d.Origin}
	}
	return folders
}

// finderPath is an absolute path as Python's repr writes it.
var finderPath = text.Pattern(`'(/(?:[^'\\\n]|\\.)+)'|"(/(?:[^"\\\n]|\\.)+)"`)

var unescaper = strings.NewReplacer(`\'`, `'`, `\\`, `\`)

// pathsIn lists what may be a folder in a .pth file or a finder: each line, and each path in quotes.
func pathsIn(content string) []string {
	paths := strings.Split(content, "\n")
	for _, m := range finderPath().FindAllStringSubmatch(content, -1) {
		path := unescaper.Replace(m[1] + m[2])
		if !files.IsDir(path) { // a top-level module
			path = filepath.Dir(path)
		}
		paths = append(paths, path)
	}
	return paths
}

// librariesBeside lists the libraries that an editable distribution loads from elsewhere in its project. Projects whose
// Python is only a binding, such as MXNet, TVM and XGBoost, keep it in a subfolder, and name the library after the
// package.
func (d *Distribution) librariesBeside() []string {
	places := []string{
		"../lib", "../lib64", "../build", "../build/lib", "../../lib", "../../build", "build/lib", "build", "..",
	}
	var found []string
	for _, folder := range d.Editable {
		isBinding := strings.HasPrefix(filepath.Base(folder), "python") && !IsEnvironment(filepath.Dir(folder))
		for _, place := range places {
			libraries := list.Filter(glob(filepath.Join(folder, place), "lib*"), isLibrary)
			if takesAll := isBinding && place == "../lib"; !takesAll {
				libraries = list.Filter(libraries, d.givesNameTo)
			}
			found = append(found, libraries...)
		}
	}
	if len(found) == 0 {
		return nil
	}
	// A library that the package holds itself is only a copy of the build's anywhere else.
	inside := list.Map(Modules(d.Editable...), filepath.Base)
	return list.Filter(found, func(path string) bool { return !slices.Contains(inside, filepath.Base(path)) })
}

// givesNameTo reports whether a library's name starts with the distribution's, or with one of its packages'.
func (d *Distribution) givesNameTo(library string) bool {
	own := NormalName(strings.TrimPrefix(filepath.Base(library), "lib")) + "-"
	return slices.ContainsFunc(append([]string{d.Name}, d.Packages...), func(name string) bool {
		return strings.HasPrefix(own, NormalName(name)+"-")
	})
}
