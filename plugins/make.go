package plugins

// This file is the plugin for Make.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// makeSystem is the plugin.
var makeSystem System = makePlugin{}

type makePlugin struct{}

const makefile = "Makefile"

func (makePlugin) Recognise(c Command) (Step, bool) {
	if c.Program != "make" && c.Program != "gmake" {
		return Step{}, false
	}
	s := ForGoals("make", c.Abs(c.Option("-C", "--directory")), c.Operands("-C", "--directory", "-f", "--file", "--makefile", "-I", "-W", "-o"))
	s.Recursive = true
	if c.Has("-n", "-t", "--dry-run") {
		s.Makes = Nothing
	}
	return s, true
}

// Variables are those that hand-written Makefiles tend to read.
func (makePlugin) Variables([]Step) Variables {
	return Variables{Home: []string{"CUDAPATH"}, Compiler: []string{"NVCC"}, HostTools: []string{"CROSS_COMPILE"}}
}

func (makePlugin) Folder(dir string) (Folder, bool) {
	path := filepath.Join(dir, makefile)
	return Folder{Path: dir, Tool: "Make", HostTools: []string{path}}, files.Exists(path)
}

// Redo also serves a script that seems to run make, by a variable that every make reads.
func (makePlugin) Redo(s Step, stale []string) (Redo, bool) {
	r := Redo{Env: "MAKEFLAGS=-B", IsDone: os.Getenv("MAKEFLAGS") == "-B"}
	if s.Tool == "make" {
		r.Args, r.IsDone = remakingAll(s.Folder, stale), r.IsDone || Command{Args: s.Args}.Has("-B", "--always-make")
		return r, true
	}
	var dirs []string
	for _, path := range stale {
		dirs = append(dirs, list.Filter(files.Upward(filepath.Dir(path)), func(dir string) bool { return files.Exists(filepath.Join(dir, makefile)) })...)
	}
	sparesNothing := func(dir string) bool { return len(remakingAll(dir, stale)) == 1 } // the variable has no way to
	return r, s.Makes == Anything && dirs != nil && list.Every(list.Distinct(dirs), sparesNothing)
}

var generated = text.Pattern(`(?i)\A(?:#.*\n|\s)*#.*generated`)

// Rebuild looks for a hand-written Makefile that names the file, beside it or one folder up.
func (makePlugin) Rebuild(file string) []string {
	beside := filepath.Dir(file)
	for _, dir := range []string{beside, filepath.Dir(beside)} {
		recipe, _ := files.ReadRegular(filepath.Join(dir, makefile), 1<<20)
		if strings.Contains(string(recipe), filepath.Base(file)) && !generated().Match(recipe) {
			return slices.Concat([]string{"make"}, remakingAll(dir, []string{file}), []string{"-C", dir})
		}
	}
	return nil
}
