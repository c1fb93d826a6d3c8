package run

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/gate"
	"archc/internal/list"
	"archc/internal/python"
	"archc/plugins"
)

// findWheels takes the wheels that a step wrote. If it wrote none, it found the named ones there already.
func (b *Build) findWheels(o *outputs, s plugins.Step) {
	isWritten := func(path string) bool {
		return b.isNew(path) && slices.Contains([]form{product, loose}, formOf(path))
	}
	for _, folder := range s.New {
		wasThere := func(path string) bool {
			name, _, _ := strings.Cut(filepath.Base(path), "-")
			isWheel := filepath.Dir(path) == folder && filepath.Ext(path) == ".whl"
			isNamed := isWheel && slices.Contains(s.Named, python.NormalName(name))
			return isNamed || slices.Contains(b.memory.Outputs, path)
		}
		isScratch := func(dir string, _ []plugins.Folder) bool { return filepath.Base(dir) == "build" }
		paths := o.walk(folder, isScratch).files
		wheels := list.Filter(paths, isWritten)
		if len(wheels) == 0 {
			wheels = list.Filter(paths, wasThere)
		}
		for _, path := range wheels {
			o.add(path, formOf(path), gate.Made)
			o.fetched[path] = len(s.Local) == 0
		}
	}
}

// findInstalled takes the distributions that a step installed, or named and found already there.
func (b *Build) findInstalled(o *outputs, s plugins.Step) {
	for _, d := range python.Installed(b.sitesOf(s)...) {
		if isNamed := gate.AsksFor(s, d); isNamed || !d.Installed.Before(b.start) {
			o.installed = append(o.installed, d)
			b.findInDistribution(o, d, isNamed || d.Requested)
		}
	}
}

func (b *Build) findInDistribution(o *outputs, d *python.Distribution, isAskedFor bool) {
	isFromSource := d.Origin != "" && !strings.HasSuffix(d.Origin, ".whl")
	isCompiledNow := isAskedFor && len(b.events) > 0
	isBuilt := isFromSource || isCompiledNow
	var paths []string
	for _, entry := range d.Files() {
		if files.IsDir(entry) {
			paths = append(paths, filesUnder(entry)...)
		} else {
			paths = append(paths, entry)
		}
	}
	for _, path := range paths {
		switch f := formOf(path); {
		case f == loose && !isAskedFor && !isBuilt:
			o.unjudged.Add(gate.Dependency, path)
		case f == product, f == loose:
			o.add(path, f, gate.Made)
			o.fetched[path] = !isBuilt && !slices.Contains(b.memory.Outputs, path)
		case f == object && isAskedFor:
			o.add(path, f, gate.Older)
		}
	}
}

func (b *Build) sitesOf(s plugins.Step) []string {
	switch {
	case s.Site != "":
		return []string{s.Site}
	case b.python != nil:
		return b.python.Sites
	}
	return nil
}
