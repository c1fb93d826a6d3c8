package plugins

// This file is the plugin for Meson. It finds nvcc on PATH, and its build folders are ninja's.

import (
	"slices"

	"archc/internal/list"
)

// mesonSystem is the plugin.
var mesonSystem System = mesonPlugin{}

type mesonPlugin struct{ Defaults }

var (
	mesonValued    = []string{"-C", "-D", "--prefix", "--buildtype", "--backend", "--cross-file", "--native-file", "--wrap-mode", "--libdir"}
	mesonIdleVerbs = []string{"", "introspect", "init", "wrap", "subprojects", "rewrite", "format", "env2mfile", "help"}
)

func (mesonPlugin) Recognise(c Command) (Step, bool) {
	if c.Program != "meson" {
		return Step{}, false
	}
	s := Step{Tool: c.Program}
	switch verb, c := c.Verb(mesonValued...); {
	case verb == "compile" && c.Has("--clean"):
		s.Makes, s.Folder = Nothing, c.Abs(c.Option("-C"))
	case verb == "compile" || verb == "install" || verb == "test":
		s.Makes, s.Folder = InFolder, c.Abs(c.Option("-C"))
	case verb == "setup" || verb == "configure":
		s.Makes, s.Folder = Nothing, c.Abs(list.FirstOr(c.Operands(mesonValued...), ""))
	case slices.Contains(mesonIdleVerbs, verb):
		s.Makes = Nothing
	default:
		s.MayBeIdle = true // `meson FOLDER` is an old way to write setup
	}
	return s, true
}

func (mesonPlugin) Redo(s Step, _ []string) (Redo, bool) {
	r := Redo{Before: [][]string{{"meson", "compile", "-C", s.Folder, "--clean"}}, FollowsPolicy: true}
	return r, s.Tool == "meson" && s.Makes == InFolder
}
