// Package ninja is the plugin for ninja.
package ninja

import (
	"path/filepath"

	"archc/archdb/files"
	"archc/plugins/build"
	"archc/plugins/internal/system"
)

// System is the plugin.
var System system.System = plugin{}

type plugin struct{ system.Defaults }

func (plugin) Recognise(c system.Command) (build.Step, bool) {
	if c.Program != "ninja" {
		return build.Step{}, false
	}
	s := system.ForGoals(c.Program, c.Abs(c.Option("-C")), c.Operands("-C", "-f", "-d", "-w"))
	if c.Has("-n", "-t", "--dry-run") {
		s.Makes = build.Nothing
	}
	return s, true
}

func (plugin) Folder(dir string) (build.Folder, bool) {
	f := build.Folder{Path: dir, Tool: "ninja", Marker: filepath.Join(dir, "build.ninja")}
	return f, files.Exists(f.Marker)
}

func (plugin) Redo(s build.Step, _ []string) (build.Redo, bool) {
	return build.Redo{Before: [][]string{{"ninja", "-C", s.Folder, "-t", "clean"}}, FollowsPolicy: true}, s.Tool == "ninja"
}
