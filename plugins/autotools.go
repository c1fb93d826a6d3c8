package plugins

// This file is the plugin for configure scripts. Make does the building.

import (
	"path/filepath"

	"archc/internal/files"
)

// autotoolsSystem is the plugin.
var autotoolsSystem System = autotoolsPlugin{}

type autotoolsPlugin struct{ Defaults }

func (autotoolsPlugin) Recognise(c Command) (Step, bool) {
	return Step{Tool: "autotools", Makes: Nothing}, c.Program == "configure" || c.Program == "autoreconf"
}

func (autotoolsPlugin) Folder(dir string) (Folder, bool) {
	f := Folder{Path: dir, Tool: "configure", Marker: filepath.Join(dir, "config.status")}
	return f, files.Exists(f.Marker)
}
