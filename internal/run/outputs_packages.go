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
	for _, folder := range s.New {
		paths := o.walk(folder, func(dir string, _ []plugins.Folder) bool { return filepath.Base(dir) == "build" }).files
		wheels := list.Filter(paths, func(path string) bool { return b.isNew(path) && (formOf(path) == product || formOf(path) == loose) })
		if wheels == nil {
			wheels = list.Filter(paths, func(path string) bool {
				name, _, _ := strings.Cut(filepath.Base(path), "-")
				isNamed := filepath.Dir(path) == folder && filepath.Ext(path) == ".whl" && slices.Contains(s.Named, python.NormalName(name))
				return isNamed || slices.Contains(b.memory.Outputs, path)
			})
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
		if d.Installed.Before(b.start) && !gate.AsksFor(s, d) {
			continue
		}
		o.installed = append(o.installed, d)
		isAskedFor := d.Requested || gate.AsksFor(s, d)
		isFromSource := d.Origin != "" && !strings.HasSuffix(d.Origin, ".whl")
		isBuilt := isFromSource || isAskedFor && len(b.events) > 0
		for _, entry := range d.Files() {
			paths := []string{entry}
			if files.IsDir(entry) {
				paths = filesUnder(entry)
			}
			for _, path := range paths {
				switch f := formOf(path); {
				case f == product, f == loose && (isAskedFor || isBuilt):
					o.add(path, f, gate.Made)
					o.fetched[path] = !isBuilt && !slices.Contains(b.memory.Outputs, path)
				case f == loose:
					o.unjudged.Add(gate.Dependency, path)
				case f == object && isAskedFor:
					o.add(path, f, gate.Older)
				}
			}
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
