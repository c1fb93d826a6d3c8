package python

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// Installed reads the distributions in the given sites.
func Installed(sites ...string) []*Distribution {
	var x Index
	for _, site := range sites {
		entries, _ := os.ReadDir(site)
		for _, e := range entries {
			switch path := filepath.Join(site, e.Name()); filepath.Ext(path) {
			case ".egg-link":
				x.Distributions = append(x.Distributions, developed(site, path))
			case ".egg":
				x.addFolder(filepath.Join(path, "EGG-INFO"))
			case ".dist-info", ".egg-info":
				x.addFolder(path)
			}
		}
	}
	for _, d := range x.Distributions {
		if info, err := os.Stat(d.Metadata); err == nil {
			d.Installed = info.ModTime()
		}
		d.Requested = hasAny(d.Metadata, "REQUESTED")
		if d.Editable != nil && len(d.Editable) == 0 { // it is editable, and its folders are yet to be found
			d.Editable = d.editableFolders()
		}
		d.Beside = d.librariesBeside()
	}
	return x.Distributions
}

// addFolder reads the metadata in a folder on disk.
func (x *Index) addFolder(folder string) {
	for _, path := range within(folder, metadataFiles...) {
		if content := readText(path); content != "" {
			x.Add(files.Location{Path: filepath.ToSlash(path)}, content)
		}
	}
}

// Files lists what to read for the device code of an installed distribution.
func (d *Distribution) Files() []string {
	paths := within(d.Site, d.Binaries...)
	if len(paths) == 0 { // no RECORD
		for _, name := range d.Packages {
			paths = append(paths, filepath.Join(d.Site, name))
			paths = append(paths, glob(d.Site, escapeGlob(name)+".*so")...)
		}
	}
	return append(list.Filter(paths, files.Exists), Modules(d.Editable...)...)
}

// Sources returns the text of the distribution's Python files that lie near the top of its packages, where the loading
// of libraries is arranged. A nil distribution has none.
func (d *Distribution) Sources() []string {
	const deepest, most = 3, 2000
	if d == nil {
		return nil
	}
	var paths []string
	for _, root := range append([]string{d.Site}, d.Editable...) {
		for _, name := range list.Filter(d.Packages, fs.ValidPath) {
			for depth := range deepest + 1 {
				paths = append(paths, glob(root, escapeGlob(name)+strings.Repeat("/*", depth)+".py")...)
			}
		}
	}
	return list.Map(paths[:min(len(paths), most)], readText)
}
