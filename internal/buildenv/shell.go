package buildenv

import (
	"os"
	"strings"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/plugins/projects"
)

// Shell is a syntax for setting variables.
type Shell struct {
	set  func(name, value string) string
	path func(dirs string) string // puts some folders, joined by colons, first on PATH
}

var (
	fishQuoter   = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	dockerQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`)

	posix = Shell{
		set:  func(name, value string) string { return "export " + name + "=" + text.Quote(value) },
		path: func(dir string) string { return "export PATH=" + text.Quote(dir) + `:"$PATH"` },
	}
	fish = Shell{
		set: func(name, value string) string { return "set -gx " + name + " '" + fishQuoter.Replace(value) + "';" },
		path: func(dirs string) string {
			return "set -gx PATH '" + strings.ReplaceAll(fishQuoter.Replace(dirs), ":", "' '") + "' $PATH;"
		},
	}
	dockerfile = Shell{
		set:  func(name, value string) string { return "ENV " + name + `="` + dockerQuoter.Replace(value) + `"` },
		path: func(dir string) string { return `ENV PATH="` + dockerQuoter.Replace(dir) + `:$PATH"` },
	}
	// github is for appending to $GITHUB_ENV, where nothing is expanded.
	github = Shell{
		set:  func(name, value string) string { return name + "=" + value },
		path: func(dir string) string { return "PATH=" + dir + ":" + os.Getenv("PATH") },
	}
)

// ShellNamed returns a syntax by the name that --shell takes.
func ShellNamed(name string) (Shell, error) {
	switch strings.ToLower(name) {
	case "sh", "bash", "zsh", "dash":
		return posix, nil
	case "fish":
		return fish, nil
	case "dockerfile", "docker":
		return dockerfile, nil
	case "github", "github-actions", "gha":
		return github, nil
	}
	return Shell{}, fix.Advise("give --shell one of sh, fish, dockerfile, github").
		Errorf("unknown shell %q", name)
}

// Script writes the lines that set the variables and put some folders first on PATH. It refuses control characters,
// which some of the syntaxes cannot hold and a terminal would act on.
func (s Shell) Script(variables []projects.Variable, onPath ...string) (string, error) {
	lines := list.Map(variables, func(v projects.Variable) string { return s.set(v.Name, v.Value) })
	lines = append(lines, s.path(strings.Join(onPath, ":")))
	for _, line := range lines {
		if readable := strings.ToValidUTF8(line, ""); text.Printable(readable) != readable {
			return "", fix.Advise("rename that path, or use `archc run`, which needs no shell").
				Errorf("a value holds a control character: %s", text.Printable(line))
		}
	}
	return strings.Join(lines, "\n") + "\n", nil
}
