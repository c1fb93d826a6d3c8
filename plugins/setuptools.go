package plugins

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/python"
)

// setuptoolsPlugin knows setup.py, and PyTorch's extension builder on top of it.
var setuptoolsPlugin = plugin{
	program:     `setup\.py`,
	needsPython: true,
	step:        setuptoolsStep,
	variables:   Variables{Compiler: []string{"PYTORCH_NVCC"}, Jobs: []string{"MAX_JOBS"}},
	folder:      setuptoolsFolder,
	redo:        setuptoolsRedo,
}

var setuptoolsIdleVerbs = []string{"sdist", "clean", "egg_info", "dist_info", "check"}

func setuptoolsStep(c command) Step {
	s := Step{Tool: "setup.py", Skips: []string{"dist"}}
	s.addProject(filepath.Dir(c.path))
	verbs := c.operands("-d", "--dist-dir", "-e", "--egg-base", "--formats", "-o", "--output-dir")
	switch {
	case c.has("install", "develop"):
		s.Makes = Installs
	case c.has("bdist_wheel", "bdist_egg"):
		s.writesInto(c.abs(cmp.Or(c.option("-d", "--dist-dir"), "dist")))
	case c.has("build", "build_ext"):
		s.Makes = InFolder
		s.Folder = c.dir
	case list.Every(verbs, isOneOf(setuptoolsIdleVerbs)):
		s.Makes = Nothing
	}
	return s
}

// setuptoolsFolder reads a project's folder, in whose `build` setuptools goes by file times alone.
func setuptoolsFolder(dir string) (Folder, bool) {
	build := filepath.Join(dir, "build")
	entries, _ := os.ReadDir(build)
	if len(entries) == 0 {
		return Folder{}, false
	}
	f := Folder{Tool: "setuptools", Kept: python.Built(dir)}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), "temp") {
			f.Objects = append(f.Objects, filepath.Join(build, e.Name()))
		}
	}
	return f, len(f.Kept) > 0 || len(f.Objects) > 0
}

// setuptoolsRedo removes stale objects and modules from a local project's `build`, which holds only what setuptools
// made. All the modules go, since a module that is newer than its sources is not linked again.
func setuptoolsRedo(s Step, stale []string) (Redo, bool) {
	var remove []string
	for _, dir := range s.Local {
		f, _ := setuptoolsFolder(dir)
		own := list.Filter(stale, func(path string) bool {
			holdsPath := func(folder string) bool { return strings.HasPrefix(path, folder+"/") }
			return slices.Contains(f.Kept, path) || slices.ContainsFunc(f.Objects, holdsPath)
		})
		if len(own) > 0 {
			remove = slices.Concat(remove, own, f.Kept)
		}
	}
	return Redo{Remove: list.Distinct(remove)}, len(remove) > 0
}
