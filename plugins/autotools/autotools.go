// Package autotools is the plugin for configure scripts. Make does the building.
package autotools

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
	return build.Step{Tool: "autotools", Makes: build.Nothing}, c.Program == "configure" || c.Program == "autoreconf"
}

func (plugin) Folder(dir string) (build.Folder, bool) {
	f := build.Folder{Path: dir, Tool: "configure", Marker: filepath.Join(dir, "config.status")}
	return f, files.Exists(f.Marker)
}
