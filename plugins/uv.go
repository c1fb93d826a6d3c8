package plugins

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/python"
)

// uvPlugin knows uv.
var uvPlugin = plugin{
	program: "uv",
	step:    uvStep,
	variables: Variables{
		NoBinary: []List{{Variable: "UV_NO_BINARY_PACKAGE", Separator: " "}},
		Caches: []Cache{{
			Name:     "uv",
			Variable: "UV_CACHE_DIR",
			Option:   "--cache-dir",
			Find:     findUVCache,
			// All that uv downloads and unpacks is shared. It builds in its git checkouts and among its source
			// archives, and keeps environments by what they hold, so those three stay apart.
			Shared: []string{
				".lock", "archive-v*", "wheels-v*", "simple-v*", "flat-index-v*", "interpreter-v*", "python-v*",
				"binaries-v*", "git-v*/db", "git-v*/locks",
			},
			Archives: []string{
				"sdists-v*/pypi/*/*/revision.*", "sdists-v*/index/*/*/*/revision.*", "sdists-v*/url/*/revision.*",
			},
			Lasting: []string{".lock", "archive-v*", "environments-v*"},
		}},
	},
}

// idleInUV are the verbs of uv that make nothing.
var idleInUV = []string{
	"venv", "init", "lock", "export", "tree", "cache", "python", "self", "version", "publish", "remove", "auth",
	"format", "help",
}

func uvStep(c command) Step {
	s := Step{Tool: "uv"}
	verbs := slices.Concat([]string{"pip", "build", "sync", "add", "run", "tool"}, idleInUV)
	verb, c := c.verbAmong(verbs, pythonValued)
	c.dir = c.abs(c.option("--directory"))
	if verb == "" || slices.Contains(idleInUV, verb) {
		s.Makes = Nothing
	}
	switch verb {
	case "pip":
		s = installerStep("uv", c)
		if !c.has("--") { // `uv pip` ignores the variable that uv's other commands read
			s.NoBinary = list.Map(s.Named, func(name string) string { return "--no-binary=" + name })
		}
	case "build":
		s = wheelBuildStep("uv", c)
	case "sync", "add":
		s.Makes, s.Syncs = Installs, true
		s.Isolated = !c.has("--no-build-isolation")
		project, root := uvProject(c.abs(cmp.Or(c.option("--project"), os.Getenv("UV_PROJECT"))))
		environment := cmp.Or(os.Getenv("UV_PROJECT_ENVIRONMENT"), ".venv")
		if c.has("--active") {
			environment = cmp.Or(os.Getenv("VIRTUAL_ENV"), environment)
		}
		s.Python = files.Join(root, environment+"/bin/python")
		s.addRequirement(c, project)
	case "run":
		s.Tool = "" // the tool is whatever uv runs
	}
	s.SeesInstalled = "UV_NO_BUILD_ISOLATION=1"
	if !s.Syncs { // which reinstalls only by a distribution's name
		s.Reinstall = reinstallFlags
	}
	if s.Python == "" && c.python == "" && !c.has("--system") {
		s.Python = uvInterpreter(c.dir)
	}
	return s
}

// uvProject returns the project that a folder is in, and the folder of the workspace that has its environment.
func uvProject(dir string) (project, root string) {
	const file = "pyproject.toml"
	for _, above := range files.Upward(dir) {
		switch content := ReadText(filepath.Join(above, file)); {
		case content == "":
		case project == "" && !files.Exists(filepath.Join(above, "uv.lock")):
			project = above
		case project == "", strings.Contains(content, "[tool.uv.workspace]"):
			return cmp.Or(project, above), above
		}
	}
	return cmp.Or(project, dir), cmp.Or(project, dir)
}

// uvInterpreter returns the Python of the environment that uv would choose.
func uvInterpreter(dir string) string {
	if named := os.Getenv("UV_PYTHON"); named != "" {
		return named
	}
	candidates := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	for _, above := range files.Upward(dir) {
		candidates = append(candidates, filepath.Join(above, ".venv"))
	}
	for _, env := range candidates {
		if env != "" && python.IsEnvironment(env) {
			return filepath.Join(env, "bin/python")
		}
	}
	return ""
}

// findUVCache asks uv, whose settings may lie in any folder above the project.
func findUVCache(steps []Step) string {
	uv, isRun := list.Find(steps, func(s Step) bool { return len(s.Args) > 0 && filepath.Base(s.Args[0]) == "uv" })
	if !isRun {
		uv = Step{Args: []string{"uv"}, Dir: files.Abs(".")}
	}
	if answer, err := host.Ask(uv.Args[0], "cache", "dir", "--color=never", "--directory", uv.Dir); err == nil {
		if strings.HasPrefix(filepath.Base(answer), ".tmp") { // with its cache turned off, uv names a temporary folder
			return ""
		}
		return files.Join(uv.Dir, strings.TrimSuffix(answer, "\n"))
	}
	if userCache, err := os.UserCacheDir(); err == nil {
		return filepath.Join(userCache, "uv")
	}
	return ""
}
