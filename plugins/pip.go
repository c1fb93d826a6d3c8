package plugins

// This file is the plugin for pip.

import (
	"strings"

	"archc/internal/python"
)

// pipSystem is the plugin.
var pipSystem System = pipPlugin{}

type pipPlugin struct{ Defaults }

func (pipPlugin) Recognise(c Command) (Step, bool) {
	if strings.TrimRight(c.Program, "0123456789.") != "pip" {
		return Step{}, false
	}
	s := Pip("pip", c)
	if s.Python == "" && c.Python == "" {
		s.Python, _ = python.OfScript(c.Path)
	}
	return s, true
}

func (pipPlugin) Variables([]Step) Variables {
	return Variables{
		Caches:   []Cache{pipCache},
		NoBinary: []List{{Variable: "PIP_NO_BINARY", Separator: ","}},
	}
}
