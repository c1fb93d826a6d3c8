package run

import (
	"cmp"
	"path/filepath"
	"slices"

	"archc/internal/files"
	"archc/internal/gate"
	"archc/internal/list"
	"archc/internal/record"
	"archc/plugins"
)

// findShims takes what the shim wrote. The host's linker may have put the result outside the folders searched so far:
// near an object that lies outside them too, or among the project's sources.
func (b *Build) findShims(o *outputs) {
	role := gate.Made
	if b.onlyPackages() {
		role = gate.Part
	}
	var areas []string
	for _, e := range list.Filter(b.events, func(e record.Event) bool { return !e.Failed }) {
		for _, path := range list.Filter(e.Outputs, b.isNew) {
			if !o.seen[files.Real(path)] {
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
		b.findNearby(o, append(areas, list.Filter(b.sourceFolders(), isOneBuilds)...))
	}
}

func (b *Build) findNearby(o *outputs, areas []string) {
	for _, area := range list.Distinct(areas) {
		t := walk(area, func(dir string, _ []plugins.Folder) bool {
			// A step's own folder has been searched already.
			return slices.ContainsFunc(b.steps, func(s plugins.Step) bool { return s.Folder == dir })
		})
		for _, path := range list.Filter(slices.Concat(t.files, t.aside), b.isNew) {
			o.add(path, formOf(path), gate.Nearby)
		}
	}
}

// findBeside looks a few levels into the folders that hold the project's, as for a library in ../lib. It reports
// whether anything is new there.
func (b *Build) findBeside(o *outputs) bool {
	const levels = 3
	own := b.sourceFolders()
	for _, s := range b.steps {
		own = append(own, cmp.Or(s.Folder, s.Dir))
	}
	known := len(o.candidates)
	for _, area := range list.Filter(list.Distinct(list.Map(own, filepath.Dir)), isOneBuilds) {
		t := walk(area, func(dir string, _ []plugins.Folder) bool {
			isAnotherProject := files.Exists(filepath.Join(dir, ".git"))
			isTooDeep := len(files.Upward(dir)) > len(files.Upward(area))+levels
			return slices.Contains(own, dir) || isAnotherProject || isTooDeep
		})
		for _, path := range list.Filter(t.files, b.isNewProduct) {
			o.add(path, product, gate.Nearby)
		}
	}
	return len(o.candidates) > known
}

func (b *Build) isNewProduct(path string) bool { return formOf(path) == product && b.isNew(path) }

// sourceFolders lists the projects that the steps build in another folder.
func (b *Build) sourceFolders() []string {
	var dirs []string
	for _, s := range list.Filter(b.steps, buildsInFolder) {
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
