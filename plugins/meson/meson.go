// Package meson is the plugin for Meson. It finds nvcc on PATH, and its build folders are ninja's.
package meson

import (
	"slices"

	"archc/archdb/list"
	"archc/plugins/build"
	"archc/plugins/internal/system"
)

// System is the plugin.
var System system.System = plugin{}

type plugin struct{ system.Defaults }

var (
	valued    = []string{"-C", "-D", "--prefix", "--buildtype", "--backend", "--cross-file", "--native-file", "--wrap-mode", "--libdir"}
	idleVerbs = []string{"", "introspect", "init", "wrap", "subprojects", "rewrite", "format", "env2mfile", "help"}
)

func (plugin) Recognise(c system.Command) (build.Step, bool) {
	if c.Program != "meson" {
		return build.Step{}, false
	}
	s := build.Step{Tool: c.Program}
	switch verb, c := c.Verb(valued...); {
	case verb == "compile" && c.Has("--clean"):
		s.Makes, s.Folder = build.Nothing, c.Abs(c.Option("-C"))
	case verb == "compile" || verb == "install" || verb == "test":
		s.Makes, s.Folder = build.InFolder, c.Abs(c.Option("-C"))
	case verb == "setup" || verb == "configure":
		s.Makes, s.Folder = build.Nothing, c.Abs(list.FirstOr(c.Operands(valued...), ""))
	case slices.Contains(idleVerbs, verb):
		s.Makes = build.Nothing
	default:
		s.MayBeIdle = true // `meson FOLDER` is an old way to write setup
	}
	return s, true
}

func (plugin) Redo(s build.Step, _ []string) (build.Redo, bool) {
	r := build.Redo{Before: [][]string{{"meson", "compile", "-C", s.Folder, "--clean"}}, FollowsPolicy: true}
	return r, s.Tool == "meson" && s.Makes == build.InFolder
}
