// Package pip is the plugin for pip.
package pip

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/files"
	"archc/plugins/build"
	"archc/plugins/internal/system"
	"archc/plugins/internal/wheels"
	"archc/plugins/python"
)

// System is the plugin.
var System system.System = plugin{}

type plugin struct{ system.Defaults }

func (plugin) Recognise(c system.Command) (build.Step, bool) {
	if strings.TrimRight(c.Program, "0123456789.") != "pip" {
		return build.Step{}, false
	}
	s := wheels.Pip("pip", c)
	if s.Python == "" && c.Python == "" {
		s.Python, _ = python.OfScript(c.Path)
	}
	return s, true
}

func (plugin) Variables([]build.Step) build.Variables {
	return build.Variables{
		Caches:   []build.Cache{{Variable: "PIP_CACHE_DIR", Name: "pip", Downloads: "http-v2"}},
		NoBinary: []build.List{{Variable: "PIP_NO_BINARY", Separator: ","}},
	}
}

// Rebuild builds a distribution from where it came from, without pip answering that it is already satisfied, or
// setuptools that there is no work to do.
func (plugin) Rebuild(p build.Product) (build.Rebuild, bool) {
	d := p.Distribution
	if d == nil || d.Name == "" {
		return build.Rebuild{}, false
	}
	installer := p.Installer
	if installer == nil {
		installer = []string{"pip", "install"}
	}
	r := build.Rebuild{Command: slices.Concat(installer, wheels.Reinstall)}
	if !p.Isolated {
		r.Command = append(r.Command, "--no-build-isolation")
	}
	switch {
	case d.Editable != nil && d.Origin != "":
		r.Command = append(r.Command, "-e", d.Origin)
	case isSource(d.Origin):
		r.Command = append(r.Command, d.Origin)
	default:
		r.Command, r.FromSource = append(r.Command, p.Requirement), true
	}
	if filepath.IsAbs(d.Origin) {
		r.Remove = python.Built(d.Origin)
	}
	return r, true
}

func isSource(origin string) bool {
	return !strings.HasSuffix(origin, ".whl") && (files.Exists(origin) || strings.Contains(origin, "://"))
}
