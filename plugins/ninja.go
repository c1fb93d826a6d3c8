package plugins

// This file is the plugin for ninja.

import (
	"path/filepath"

	"archc/internal/files"
)

// ninjaSystem is the plugin.
var ninjaSystem System = ninjaPlugin{}

type ninjaPlugin struct{ Defaults }

func (ninjaPlugin) Recognise(c Command) (Step, bool) {
	if c.Program != "ninja" {
		return Step{}, false
	}
	s := ForGoals(c.Program, c.Abs(c.Option("-C")), c.Operands("-C", "-f", "-d", "-w"))
	if c.Has("-n", "-t", "--dry-run") {
		s.Makes = Nothing
	}
	return s, true
}

func (ninjaPlugin) Folder(dir string) (Folder, bool) {
	f := Folder{Path: dir, Tool: "ninja", Marker: filepath.Join(dir, "build.ninja")}
	return f, files.Exists(f.Marker)
}

func (ninjaPlugin) Redo(s Step, _ []string) (Redo, bool) {
	return Redo{Before: [][]string{{"ninja", "-C", s.Folder, "-t", "clean"}}, FollowsPolicy: true}, s.Tool == "ninja"
}
