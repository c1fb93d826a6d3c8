package plugins

// This file is the plugin for setup.py, and for PyTorch's extension builder on top of it.

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/python"
)

// setuptoolsSystem is the plugin.
var setuptoolsSystem System = setuptoolsPlugin{}

type setuptoolsPlugin struct{ Defaults }

var idleCommands = []string{"sdist", "clean", "egg_info", "dist_info", "check"}

func (setuptoolsPlugin) Recognise(c Command) (Step, bool) {
	if c.Program != "setup.py" || c.Python == "" {
		return Step{}, false
	}
	s := Step{Tool: c.Program, Skips: []string{"dist"}}
	AddProject(&s, filepath.Dir(c.Path))
	commands := c.Operands("-d", "--dist-dir", "-e", "--egg-base", "--formats", "-o", "--output-dir")
	switch {
	case c.Has("install", "develop"):
		s.Makes = Installs
	case c.Has("bdist_wheel", "bdist_egg"):
		s.Makes, s.New = NewFiles, []string{c.Abs(cmp.Or(c.Option("-d", "--dist-dir"), "dist"))}
	case c.Has("build", "build_ext"):
		s.Makes, s.Folder = InFolder, c.Dir
	case list.Every(commands, func(command string) bool { return slices.Contains(idleCommands, command) }):
		s.Makes = Nothing
	}
	return s, true
}

func (setuptoolsPlugin) Variables([]Step) Variables {
	return Variables{Compiler: []string{"PYTORCH_NVCC"}, Jobs: []string{"MAX_JOBS"}}
}

// Folder reads a project's folder, in whose `build` setuptools goes by file times alone.
func (setuptoolsPlugin) Folder(dir string) (Folder, bool) {
	entries, _ := os.ReadDir(filepath.Join(dir, "build"))
	if len(entries) == 0 {
		return Folder{}, false
	}
	f := Folder{Path: dir, Tool: "setuptools", Kept: python.Built(dir)}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), "temp") {
			f.Objects = append(f.Objects, filepath.Join(dir, "build", e.Name()))
		}
	}
	return f, f.Kept != nil || f.Objects != nil
}

// Redo removes stale objects and modules from a local project's `build`, which holds only what setuptools made. All the
// modules go, since one that is newer than its sources is not linked again.
func (p setuptoolsPlugin) Redo(s Step, stale []string) (Redo, bool) {
	var r Redo
	for _, dir := range s.Local {
		f, _ := p.Folder(dir)
		own := list.Filter(stale, func(path string) bool {
			return slices.Contains(f.Kept, path) || slices.ContainsFunc(f.Objects, func(folder string) bool { return strings.HasPrefix(path, folder+"/") })
		})
		if own != nil {
			r.Remove = list.Distinct(slices.Concat(r.Remove, own, f.Kept))
		}
	}
	return r, r.Remove != nil
}
