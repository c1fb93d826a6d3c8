// Package pybuild is the plugin for `python -m build`.
package pybuild

import (
	"archc/plugins/build"
	"archc/plugins/internal/system"
	"archc/plugins/internal/wheels"
)

// System is the plugin.
var System system.System = plugin{}

type plugin struct{ system.Defaults }

func (plugin) Recognise(c system.Command) (build.Step, bool) {
	if c.Program != "build" || c.Python == "" {
		return build.Step{}, false
	}
	return wheels.Build(c.Program, c), true
}
