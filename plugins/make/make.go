// Package make is the plugin for Make.
package make

import (
	"path/filepath"
	"strings"

	"archc/archdb/files"
	"archc/archdb/text"
	"archc/plugins/build"
	"archc/plugins/internal/system"
)

// System is the plugin.
var System system.System = plugin{}

type plugin struct{}

const makefile = "Makefile"

func (plugin) Recognise(c system.Command) (build.Step, bool) {
	if c.Program != "make" && c.Program != "gmake" {
		return build.Step{}, false
	}
	s := system.ForGoals("make", c.Abs(c.Option("-C", "--directory")), c.Operands("-C", "--directory", "-f"))
	s.Recursive = true
	if c.Has("-n", "-t", "--dry-run") {
		s.Makes = build.Nothing
	}
	return s, true
}

// Variables are those that hand-written Makefiles tend to read.
func (plugin) Variables([]build.Step) build.Variables {
	return build.Variables{Home: []string{"CUDAPATH"}, Compiler: []string{"NVCC"}, HostTools: []string{"CROSS_COMPILE"}}
}

func (plugin) Folder(dir string) (build.Folder, bool) {
	path := filepath.Join(dir, makefile)
	return build.Folder{Path: dir, Tool: "Make", HostTools: []string{path}}, files.Exists(path)
}

var generated = text.Pattern(`(?i)\A(?:#.*\n|\s)*#.*generated`)

// Rebuild looks for a hand-written Makefile that names the file, beside it or one folder up.
func (plugin) Rebuild(p build.Product) (build.Rebuild, bool) {
	if p.File.Path == "" || len(p.File.Members) > 0 {
		return build.Rebuild{}, false
	}
	beside := filepath.Dir(p.File.Path)
	for _, dir := range []string{beside, filepath.Dir(beside)} {
		recipe, _ := files.ReadRegular(filepath.Join(dir, makefile), 1<<20)
		if strings.Contains(string(recipe), filepath.Base(p.File.Path)) && !generated().Match(recipe) {
			return build.Rebuild{Command: []string{"make", "-B", "-C", dir}}, true
		}
	}
	return build.Rebuild{}, false
}
