package projects

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/plugins"
)

// Seen is what a command shows of its lists of architectures before it runs. A project's own default need not be among
// that: the shim reads it from the project's folder, wherever pip has put that.
type Seen struct {
	// Spared are variables that would replace a list which the shim could not bring back. They stay unset.
	Spared []string
	// Defaults are those of the one project that the command names, by variable. It may pick sources by them.
	Defaults map[string]rewrite.ListDefault

	script string   // the command line, and the scripts that it runs
	tools  []string // the build tools that it runs, or may run
}

// See reads a build's steps, and the files that they name.
func See(steps []plugins.Step, prune bool) Seen {
	seen := Seen{Spared: plugins.VariablesOf(steps).Spared, Defaults: map[string]rewrite.ListDefault{}}
	var folders []plugins.Folder
	var projects []string
	for _, s := range steps {
		seen.script += scriptOf(s)
		seen.tools = append(seen.tools, s.Tool)
		if files.Exists(filepath.Join(s.Dir, "Cargo.toml")) {
			seen.tools = append(seen.tools, "cargo")
		}
		if s.Folder != "" {
			folders = append(folders, plugins.Folders(s.Folder)...)
		}
		projects = append(projects, s.Local...)
	}
	var recipe string
	if projects = list.Distinct(projects); len(projects) == 1 {
		recipe = plugins.Recipe(projects[0]) + "\n" + policy.Recipe(projects[0])
	}
	for _, r := range rows() {
		if r.Variable == "" || prune {
			continue
		}
		own := rewrite.ListDefaultIn(recipe, r.Variable)
		seen.Defaults[r.Variable] = own
		isSetting := slices.ContainsFunc(folders, func(f plugins.Folder) bool { return f.Settings[r.Variable] != "" })
		switch {
		case r.HasList, r.PythonOnly && !list.Every(steps, isPythons):
		case isSetting, seen.givesValue(r.Variable):
		case own.IsGiven && len(own.Codes) == 0: // only the project can compute it
		default:
			continue
		}
		seen.Spared = append(seen.Spared, r.Variable)
	}
	return seen
}

func isPythons(s plugins.Step) bool {
	return s.Makes == plugins.Installs || s.Makes == plugins.NewFiles || s.Tool == "setup.py"
}

// scriptOf returns a step's command line, with the text of its shell script, Makefile or cargo configuration.
func scriptOf(s plugins.Step) string {
	const maxScript = 1 << 20
	read := func(path string) string {
		content, _ := files.ReadRegular(path, maxScript)
		return string(content)
	}
	texts := []string{strings.Join(s.Args, " "), os.Getenv("CMAKE_ARGS"), read(filepath.Join(s.Dir, ".cargo", "config.toml"))}
	if s.Folder != "" {
		texts = append(texts, read(filepath.Join(s.Folder, "Makefile")))
	}
	for _, word := range s.Args[:min(2, len(s.Args))] {
		if filepath.Ext(word) == ".sh" {
			texts = append(texts, read(files.Join(s.Dir, word)))
		}
	}
	return strings.Join(texts, "\n") + "\n"
}

// givesValue reports whether the command gives a variable's name a value that the environment would beat: as an option for
// CMake, or as a default.
func (s Seen) givesValue(variable string) bool {
	option := regexp.MustCompile(`(-D *|\bdefine\.)` + variable + `\b`)
	return option.MatchString(s.script) || rewrite.ListDefaultIn(s.script, variable).IsGiven
}

// spellsOut reports whether the command names some architectures itself, so that they are not on its lines for the
// variable's sake.
func (s Seen) spellsOut(variable string, codes []archdb.Code) bool {
	return !strings.Contains(s.script, variable) && rewrite.NamesAll(s.script, codes)
}

// reads reports whether the command is likely to read a project's variable.
func (s Seen) reads(r row) bool {
	return slices.Contains(s.tools, r.ReadBy) || strings.Contains(s.script, r.Variable)
}
