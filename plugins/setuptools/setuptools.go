// Package setuptools is the plugin for setup.py, and for PyTorch's extension builder on top of it.
package setuptools

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/list"
	"archc/plugins/build"
	"archc/plugins/internal/system"
	"archc/plugins/internal/wheels"
	"archc/plugins/python"
)

// System is the plugin.
var System system.System = plugin{}

type plugin struct{ system.Defaults }

var idleCommands = []string{"sdist", "clean", "egg_info", "dist_info", "check"}

func (plugin) Recognise(c system.Command) (build.Step, bool) {
	if c.Program != "setup.py" || c.Python == "" {
		return build.Step{}, false
	}
	s := build.Step{Tool: c.Program, Skips: []string{"dist"}}
	wheels.AddProject(&s, filepath.Dir(c.Path))
	commands := c.Operands("-d", "--dist-dir", "-e", "--egg-base", "--formats", "-o", "--output-dir")
	switch {
	case c.Has("install", "develop"):
		s.Makes = build.Installs
	case c.Has("bdist_wheel", "bdist_egg"):
		s.Makes, s.New = build.NewFiles, []string{c.Abs(cmp.Or(c.Option("-d", "--dist-dir"), "dist"))}
	case c.Has("build", "build_ext"):
		s.Makes, s.Folder = build.InFolder, c.Dir
	case list.Every(commands, func(command string) bool { return slices.Contains(idleCommands, command) }):
		s.Makes = build.Nothing
	}
	return s, true
}

func (plugin) Variables([]build.Step) build.Variables {
	return build.Variables{Compiler: []string{"PYTORCH_NVCC"}, Jobs: []string{"MAX_JOBS"}}
}

// Folder reads a project's folder, in whose `build` setuptools goes by file times alone.
func (plugin) Folder(dir string) (build.Folder, bool) {
	entries, _ := os.ReadDir(filepath.Join(dir, "build"))
	if len(entries) == 0 {
		return build.Folder{}, false
	}
	f := build.Folder{Path: dir, Tool: "setuptools", Kept: python.Built(dir)}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), "temp") {
			f.Objects = append(f.Objects, filepath.Join(dir, "build", e.Name()))
		}
	}
	return f, f.Kept != nil || f.Objects != nil
}

// Redo removes stale objects and modules from a local project's `build`, which holds only what setuptools made. All the
// modules go, since one that is newer than its sources is not linked again.
func (p plugin) Redo(s build.Step, stale []string) (build.Redo, bool) {
	var r build.Redo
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
