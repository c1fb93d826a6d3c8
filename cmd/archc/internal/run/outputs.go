package run

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/files"
	"archc/archdb/text"
	"archc/compiler/rewrite"
	"archc/plugins/cmake"
	"archc/plugins/project"
	"archc/plugins/python"
)

// maxWalked bounds the search of a folder, which may turn out to be someone's whole home.
const maxWalked = 300_000

var cmakeOwnFolder = text.Pattern(`/CMakeFiles/\d+\.\d+[^/]*$`)

// walk visits the files under root, but not those of hidden folders, environments, build systems' checks.
func walk(root string, visit func(path string)) {
	walkBut(root, func(string) bool { return false }, visit)
}

// walkBut also leaves out the folders that skip accepts.
func walkBut(root string, skip func(dir string) bool, visit func(path string)) {
	seen := 0
	_ = filepath.WalkDir(root+"/", func(path string, e fs.DirEntry, err error) error {
		switch seen++; {
		case seen > maxWalked:
			return filepath.SkipAll
		case err != nil || seen == 1:
		case e.Type().IsRegular():
			visit(filepath.Clean(path))
		case e.IsDir() && (strings.HasPrefix(e.Name(), ".") && e.Name() != ".libs" || slices.Contains([]string{"/proc", "/sys", "/dev"}, path) ||
			rewrite.IsProbeFolder(e.Name()) || cmakeOwnFolder().MatchString(path) || python.IsEnvironment(path) || skip(path)):
			return filepath.SkipDir
		}
		return nil //nolint:nilerr // a folder that cannot be read was not written by this build
	})
}

func (b *Build) isNew(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.ModTime().Before(b.start)
}

// stage is how far along a file is. The gate judges the furthest stage that has device code, since objects
// that were linked say nothing more, and may lack what the link adds.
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

func (o *outputs) add(path string) {
	if s := stageOf(path); s != source && files.Exists(path) {
		o.files[s] = append(o.files[s], path)
	}
}

// find looks where each step puts its results. Of a tool that it does not know, it takes whatever is new
// where the command and the shim ran, and what the command made last time.
func (b *Build) find() *outputs {
	o := &outputs{}
	onlyNew := func(root string) {
		walk(root, func(path string) {
			if b.isNew(path) {
				o.add(path)
				if slices.Contains([]string{cmake.CacheFile, "build.ninja", "config.status"}, filepath.Base(path)) {
					o.configured = append(o.configured, filepath.Dir(path))
				}
			}
		})
	}
	for _, s := range b.steps {
		switch {
		case s.NoOutput:
		case s.Installs:
			o.installed = append(o.installed, b.installedBy(s)...)
		case s.New != nil:
			for _, folder := range s.New {
				b.findWheels(o, folder, s)
			}
		case s.Folder != "":
			walkBut(s.Folder, func(dir string) bool { return isOtherBuild(s, dir) }, o.add)
			for _, e := range b.events { // a Makefile may write anywhere
				for _, path := range e.Outputs {
					o.add(path)
				}
			}
		default:
			for _, root := range b.rootsOf(s) {
				onlyNew(root)
			}
			o.installed = append(o.installed, b.installedBy(s)...)
			for _, path := range b.memory.Outputs {
				o.add(path)
			}
		}
	}
	for _, d := range o.installed {
		for _, path := range d.Files() {
			if files.IsDir(path) {
				walk(path, o.add)
			} else {
				o.add(path)
			}
		}
	}
	for s := range o.files {
		o.files[s] = distinct(o.files[s])
	}
	return o
}

// isOtherBuild reports whether a folder below a step's is another tool's, which a source tree may hold.
func isOtherBuild(s project.Step, dir string) bool {
	inBuildFolder := files.Exists(filepath.Join(s.Folder, cmake.CacheFile))
	return !inBuildFolder && files.Exists(filepath.Join(dir, cmake.CacheFile)) && s.Tool != project.Make ||
		s.Tool == project.SetupPy && filepath.Base(dir) == "dist"
}

// findWheels takes the wheels that a step wrote. pip leaves one that it has already as it is.
func (b *Build) findWheels(o *outputs, folder string, s project.Step) {
	var named, fresh []string
	walkBut(folder, func(dir string) bool { return filepath.Base(dir) == "build" }, func(path string) {
		name, _, _ := strings.Cut(filepath.Base(path), "-")
		if b.isNew(path) && stageOf(path) == product {
			fresh = append(fresh, path)
		} else if filepath.Dir(path) == folder && filepath.Ext(path) == ".whl" && slices.Contains(s.Named, python.NormalName(name)) {
			named = append(named, path)
		}
	})
	if fresh == nil {
		fresh = named
	}
	o.files[product] = append(o.files[product], fresh...)
}

func (b *Build) rootsOf(s project.Step) []string {
	roots := append(b.workedIn(), s.Dir)
	if env := b.python(); env != nil {
		roots = append(roots, env.JITFolders()...)
	}
	for _, e := range b.events {
		roots = append(append(roots, e.Dir), text.Map(e.Outputs, filepath.Dir)...)
	}
	return distinct(roots)
}

// installedBy returns the distributions that a step installed, or named and found already there.
func (b *Build) installedBy(s project.Step) []*python.Distribution {
	sites := []string{s.Site}
	if s.Site == "" {
		env := b.python()
		if env == nil {
			return nil
		}
		sites = env.Sites
	}
	return slices.DeleteFunc(python.Installed(sites...), func(d *python.Distribution) bool {
		return d.Installed.Before(b.start) && !asksFor(s, d)
	})
}

func asksFor(s project.Step, d *python.Distribution) bool {
	return slices.Contains(s.Named, python.NormalName(d.Name)) || s.Installs && slices.Contains(s.Local, d.Origin)
}
