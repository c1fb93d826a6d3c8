package python

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/text"
)

// Installed reads the distributions in the given sites.
func Installed(sites ...string) []*Distribution {
	var x Index
	for _, site := range sites {
		entries, _ := os.ReadDir(site)
		for _, e := range entries {
			folder := filepath.Join(site, e.Name())
			switch filepath.Ext(folder) {
			case ".egg-link": // setup.py develop
				project, _, _ := strings.Cut(readSmall(folder), "\n")
				x.Distributions = append(x.Distributions, &Distribution{
					Name: strings.TrimSuffix(e.Name(), ".egg-link"), Site: site + "/", Metadata: folder, Origin: project, Editable: []string{project},
					site: &files.Location{Path: site + "/"},
				})
				continue
			case ".egg":
				folder = filepath.Join(folder, "EGG-INFO")
			case ".dist-info", ".egg-info":
			default:
				continue
			}
			for _, name := range []string{"METADATA", "PKG-INFO", "RECORD", "top_level.txt", "INSTALLER", "direct_url.json"} {
				if content := readSmall(filepath.Join(folder, name)); content != "" {
					x.Add(files.Location{Path: filepath.ToSlash(filepath.Join(folder, name))}, content)
				}
			}
		}
	}
	for _, d := range x.Distributions {
		if info, err := os.Stat(d.Metadata); err == nil {
			d.Installed = info.ModTime()
		}
		d.Requested = files.Exists(filepath.Join(d.Metadata, "REQUESTED"))
		if len(d.Editable) == 0 && d.Editable != nil {
			d.Editable = d.editableFolders()
		}
		d.Beside = d.librariesBeside()
	}
	return x.Distributions
}

// finderPath is an absolute path as Python's repr writes it.
var finderPath = text.Pattern(`'(/(?:[^'\\\n]|\\.)+)'|"(/(?:[^"\\\n]|\\.)+)"`)

var unescaper = strings.NewReplacer(`\'`, `'`, `\\`, `\`)

// editableFolders reads where an editable install points: the lines of its .pth files, and the paths in
// setuptools' finder. Other back ends' finders are not read, so failing those it is the project's folder.
func (d *Distribution) editableFolders() []string {
	var folders []string
	for _, name := range d.Binaries {
		content := ""
		if strings.HasSuffix(name, ".pth") || strings.HasPrefix(name, "__editable__") {
			content = readSmall(d.Site + name)
		}
		candidates := strings.Split(content, "\n")
		for _, m := range finderPath().FindAllStringSubmatch(content, -1) {
			path := unescaper.Replace(m[1] + m[2])
			candidates = append(candidates, path)
			if !files.IsDir(path) { // a top-level module
				candidates = append(candidates, filepath.Dir(path))
			}
		}
		for _, dir := range candidates {
			if filepath.IsAbs(dir) && dir != "/" && files.IsDir(dir) && !slices.Contains(folders, filepath.Clean(dir)) {
				folders = append(folders, filepath.Clean(dir))
			}
		}
	}
	if folders == nil && files.IsDir(d.Origin) {
		return []string{d.Origin}
	}
	return folders
}

// Files lists what to read for the device code of an installed distribution.
func (d *Distribution) Files() []string {
	var paths []string
	for _, name := range d.Binaries {
		paths = append(paths, filepath.Join(d.Site, name))
	}
	if len(paths) == 0 { // no RECORD
		for _, name := range d.Packages {
			modules, _ := filepath.Glob(escapeGlob(filepath.Join(d.Site, name)) + ".*so")
			paths = append(append(paths, filepath.Join(d.Site, name)), modules...)
		}
	}
	return append(slices.DeleteFunc(paths, func(p string) bool { return !files.Exists(p) }), Modules(d.Editable...)...)
}
