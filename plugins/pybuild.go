package plugins

// This file is the plugin for `python -m build`.

// pybuildSystem is the plugin.
var pybuildSystem System = pybuildPlugin{}

type pybuildPlugin struct{ Defaults }

func (pybuildPlugin) Recognise(c Command) (Step, bool) {
	if c.Program != "build" || c.Python == "" {
		return Step{}, false
	}
	return Build(c.Program, c), true
}
