package plugins

// This file is the plugin for uv.

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
)

// uvSystem is the plugin.
var uvSystem System = uvPlugin{}

type uvPlugin struct{ Defaults }

const name = "uv"

var uvIdleVerbs = []string{"", "venv", "init", "lock", "export", "tree", "cache", "python", "self", "version", "publish", "remove", "auth", "format", "help"}

func (uvPlugin) Recognise(c Command) (Step, bool) {
	if c.Program != name {
		return Step{}, false
	}
	s := Step{Tool: name}
	switch verb, c := c.Verb(Valued...); {
	case verb == "pip":
		s = Pip(name, c)
		if !c.Has("--") { // `uv pip` ignores the variable that uv's other commands read
			s.NoBinary = list.Map(s.Named, func(named string) string { return "--no-binary=" + named })
		}
	case verb == "build":
		s = Build(name, c)
	case verb == "sync" || verb == "add":
		s.Makes, s.Isolated = Installs, !c.Has("--no-build-isolation")
		s.Python = c.Abs(cmp.Or(os.Getenv("UV_PROJECT_ENVIRONMENT"), ".venv") + "/bin/python")
		Require(&s, c, ".")
	case verb == "run":
		s.Tool = "" // whatever it runs
	case slices.Contains(uvIdleVerbs, verb):
		s.Makes = Nothing
	}
	s.Reinstall = Reinstall
	if s.Python == "" && c.Python == "" && !c.Has("--system") {
		s.Python = interpreter(c.Dir)
	}
	return s, true
}

// interpreter chooses the environment as uv does.
func interpreter(dir string) string {
	if named := os.Getenv("UV_PYTHON"); named != "" {
		return named
	}
	candidates := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	for _, above := range files.Upward(dir) {
		candidates = append(candidates, filepath.Join(above, ".venv"))
	}
	for _, env := range candidates {
		if env != "" && python.IsEnvironment(env) {
			return filepath.Join(env, "bin", "python")
		}
	}
	return ""
}

func (uvPlugin) Variables([]Step) Variables {
	return Variables{
		Caches:   []Cache{uvCache},
		NoBinary: []List{{Variable: "UV_NO_BINARY_PACKAGE", Separator: " "}},
	}
}
