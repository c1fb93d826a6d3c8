package run

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/files"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/cmd/archc/internal/gate"
	"archc/plugins"
	"archc/plugins/build"
	"archc/plugins/python"
)

func (b *Build) isNew(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.ModTime().Before(b.start)
}

// stage is how far along a file is. The gate judges the furthest stage that has device code: a library shows all
// that its objects would, and also what the link added.
type stage int

const (
	product stage = iota // a library, a program, a wheel
	object
	single // a cubin or PTX file
	stages
	source = stages
)

func stageOf(path string) stage {
	name := filepath.Base(path)
	switch ext := filepath.Ext(name); {
	case slices.Contains([]string{".so", ".a", ".whl", ".egg", ".pyd", ".dll", ".conda", ".node"}, ext) || strings.Contains(name, ".so."):
		return product
	case ext == ".o" || ext == ".obj" || ext == ".fatbin":
		return object
	case ext == ".cubin" || ext == ".ptx":
		return single
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o111 != 0 {
		return product
	}
	return source
}

// outputs is what a build made, or would have.
type outputs struct {
	files      [stages][]string
	installed  []*python.Distribution
	configured []string // folders, by a step that archc does not know
}

func (o *outputs) add(paths ...string) {
	for _, path := range paths {
		if s := stageOf(path); s != source && files.Exists(path) {
			o.files[s] = append(o.files[s], path)
		}
	}
}

// findOutputs looks where each step puts its results.
func (b *Build) findOutputs() *outputs {
	o := &outputs{}
	for _, s := range b.steps {
		switch s.Makes {
		case build.Nothing:
		case build.Installs:
			o.installed = append(o.installed, b.installedBy(s)...)
		case build.NewFiles:
			b.findWheels(o, s)
		case build.InFolder:
			findInFolder(o, s)
		case build.Anything:
			b.findNew(o, s)
		}
	}
	// A Makefile may write anywhere. And if no step seemed to build, the shim knows better.
	if slices.ContainsFunc(b.steps, func(s build.Step) bool { return s.Makes == build.InFolder }) ||
		list.Every(b.steps, func(s build.Step) bool { return s.Makes == build.Nothing }) {
		for _, e := range b.events {
			o.add(e.Outputs...)
		}
	}
	for _, d := range o.installed {
		for _, path := range d.Files() {
			if files.IsDir(path) {
				o.add(filesUnder(path)...)
			} else {
				o.add(path)
			}
		}
	}
	for s := range o.files {
		o.files[s] = list.Distinct(o.files[s])
	}
	return o
}

// findInFolder takes all of a step's folder, but for other tools' build folders, which a source tree may hold.
func findInFolder(o *outputs, s build.Step) {
	isStandalone := func(f build.Folder) bool { return f.Standalone }
	ownsNested := s.Recursive || slices.ContainsFunc(plugins.Folders(s.Folder), isStandalone)
	o.add(walk(s.Folder, func(dir string, kept []build.Folder) bool {
		return slices.Contains(s.Skips, filepath.Base(dir)) || !ownsNested && slices.ContainsFunc(kept, isStandalone)
	}).files...)
}

// findWheels takes the wheels that a step wrote. If it wrote none, it found the named ones there already.
func (b *Build) findWheels(o *outputs, s build.Step) {
	for _, folder := range s.New {
		paths := walk(folder, func(dir string, _ []build.Folder) bool { return filepath.Base(dir) == "build" }).files
		wheels := list.Filter(paths, func(path string) bool { return b.isNew(path) && stageOf(path) == product })
		if wheels == nil {
			wheels = list.Filter(paths, func(path string) bool {
				name, _, _ := strings.Cut(filepath.Base(path), "-")
				return filepath.Dir(path) == folder && filepath.Ext(path) == ".whl" && slices.Contains(s.Named, python.NormalName(name))
			})
		}
		o.add(wheels...)
	}
}

// findNew serves an unknown tool. It takes whatever is new where the step and the shim ran, and what the command
// made last time.
func (b *Build) findNew(o *outputs, s build.Step) {
	for _, root := range b.rootsOf(s) {
		t := walk(root, nil)
		o.add(list.Filter(t.files, b.isNew)...)
		for _, f := range t.folders {
			if b.isNew(f.Marker) {
				o.configured = append(o.configured, f.Path)
			}
		}
	}
	o.installed = append(o.installed, b.installedBy(s)...)
	o.add(b.memory.Outputs...)
}

func (b *Build) rootsOf(s build.Step) []string {
	roots := append(b.workedIn(), s.Dir, cmp.Or(s.Folder, s.Dir))
	if b.python != nil {
		roots = append(roots, b.python.JITFolders()...)
	}
	for _, e := range b.events {
		roots = append(roots, e.Dir)
		roots = append(roots, text.Map(e.Outputs, filepath.Dir)...)
	}
	return list.Distinct(roots)
}

// installedBy returns the distributions that a step installed, or named and found already there.
func (b *Build) installedBy(s build.Step) []*python.Distribution {
	var sites []string
	if s.Site != "" {
		sites = []string{s.Site}
	} else if b.python != nil {
		sites = b.python.Sites
	}
	return list.Filter(python.Installed(sites...), func(d *python.Distribution) bool {
		return !d.Installed.Before(b.start) || gate.AsksFor(s, d)
	})
}
