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

// findInstalled takes the distributions that the build installed, wherever it could reach. It also takes those that a
// step asks for and found there, and those that the same command installed before.
func (b *Build) findInstalled(o *outputs) {
	all := b.installedNow(b.reachableSites(o))
	for _, s := range b.steps {
		if s.Makes == plugins.Installs || s.Makes == plugins.Anything {
			isAskedFor := func(d *python.Distribution) bool { return s.Syncs || gate.AsksFor(s, d) }
			all = slices.Concat(list.Filter(python.Installed(b.sitesOf(s)...), isAskedFor), all)
		}
	}
	if before := b.memory.installedFrom(b.Dir); len(before) > 0 && !b.onlyPrepares() {
		isFromBefore := func(d *python.Distribution) bool { return slices.Contains(before, files.Real(d.Metadata)) }
		sites := list.Distinct(list.Map(before, filepath.Dir))
		all = append(all, list.Filter(python.Installed(sites...), isFromBefore)...)
	}
	for _, same := range list.Groups(all, func(d *python.Distribution) string { return files.Real(d.Metadata) }) {
		d := same[0]
		isNamed := slices.ContainsFunc(b.steps, func(s plugins.Step) bool { return gate.AsksFor(s, d) })
		o.installed = append(o.installed, d)
		b.findInDistribution(o, d, isNamed || d.Requested)
	}
}

// installedNow returns the distributions that came into some sites during this run.
func (b *Build) installedNow(sites []string) []*python.Distribution {
	changed := list.Filter(sites, func(site string) bool { return !b.isFromBefore(site) })
	return list.Filter(python.Installed(changed...), func(d *python.Distribution) bool {
		return !d.Installed.Before(b.start)
	})
}

// filesOf lists the files of a distribution that may hold device code.
func filesOf(d *python.Distribution) (paths []string) {
	for _, entry := range d.Files() {
		if files.IsDir(entry) {
			paths = append(paths, filesUnder(entry)...)
		} else {
			paths = append(paths, entry)
		}
	}
	return paths
}

func (b *Build) findInDistribution(o *outputs, d *python.Distribution, isAskedFor bool) {
	isFromSource := d.Origin != "" && !strings.HasSuffix(d.Origin, ".whl")
	isCompiledNow := isAskedFor && len(b.events) > 0 && d.Provenance() != python.Published
	isBuilt := isFromSource || isCompiledNow
	paths := filesOf(d)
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
	case b.python != nil && s.Syncs:
		return list.Filter([]string{b.python.Home()}, func(string) bool { return b.python.Interpreter == s.Python })
	case b.python != nil:
		return b.python.Sites
	}
	return nil
}
