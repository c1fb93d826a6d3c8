package run

import (
	"path/filepath"
	"slices"

	"archc/archdb/files"
	"archc/archdb/list"
	"archc/cmd/archc/internal/gate"
	"archc/plugins"
	"archc/plugins/build"
)

// findShims takes what the shim wrote. The host's linker may have put the result outside the folders searched so far:
// near an object that lies outside them too, or among the project's sources.
func (b *Build) findShims(o *outputs) {
	role := gate.Made
	if b.onlyPackages() {
		role = gate.Part
	}
	var areas []string
	for _, e := range b.events {
		for _, path := range e.Outputs {
			if e.Failed || !b.isNew(path) {
				continue
			}
			if !o.seen[files.Real(path)] && role == gate.Made {
				areas = append(areas, b.areaAround(path))
			}
			f := formOfMade(path)
			if f == noOutput && e.Loose {
				f = foreign
			}
			o.add(path, f, role)
		}
	}
	if len(b.events) > 0 && role == gate.Made {
		areas = append(areas, list.Filter(b.sourceFolders(), isOneBuilds)...)
	}
	for _, area := range list.Distinct(areas) {
		t := walk(area, func(dir string, _ []build.Folder) bool {
			return slices.ContainsFunc(b.steps, func(s build.Step) bool { return s.Folder == dir }) // searched already
		})
		for _, path := range list.Filter(slices.Concat(t.files, t.aside), b.isNew) {
			o.add(path, formOf(path), gate.Nearby)
		}
	}
}

// sourceFolders lists the projects that the steps build in another folder.
func (b *Build) sourceFolders() []string {
	var dirs []string
	for _, s := range list.Filter(b.steps, func(s build.Step) bool { return s.Makes == build.InFolder }) {
		if s.Dir != s.Folder {
			dirs = append(dirs, s.Dir)
		}
		for _, f := range plugins.Folders(s.Folder) {
			if f.Source != "" {
				dirs = append(dirs, f.Source)
			}
		}
	}
	return dirs
}

// areaAround returns the folder a few levels above an output, short of one that others share or that holds the project.
func (b *Build) areaAround(output string) string {
	const levels = 4
	dirs := files.Upward(filepath.Dir(output))
	area := dirs[0]
	for _, dir := range dirs[1:min(levels+1, len(dirs))] {
		if !isOneBuilds(area) || !isOneBuilds(dir) || slices.Contains(files.Upward(b.Dir)[1:], dir) {
			break
		}
		area = dir
	}
	return area
}
