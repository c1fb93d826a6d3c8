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

// Seen is what a command shows of its lists of architectures before it runs. It need not show a project's own default:
// the shim reads the default from the project's folder, wherever pip has put the folder.
type Seen struct {
	// Spared are variables that would replace a list which the shim could not bring back. They stay unset.
	Spared []string
	// Defaults are the default lists, by variable, of the one project that the command names. The project may pick
	// sources by them.
	Defaults map[string]rewrite.VariableDefault

	script string   // the command line, and the scripts that it runs
	tools  []string // the build tools that it runs, or may run
}

// See reads a build's steps, and the files that they name.
func See(steps []plugins.Step, prune bool) Seen {
	seen := Seen{Spared: plugins.AllVariables().Spared, Defaults: map[string]rewrite.VariableDefault{}}
	var folders []plugins.Folder
	var local []string
	for _, s := range steps {
		seen.script += scriptOf(s)
		seen.tools = append(seen.tools, s.Tool)
		if files.Exists(filepath.Join(s.Dir, "Cargo.toml")) {
			seen.tools = append(seen.tools, "cargo")
		}
		if s.Folder != "" {
			folders = append(folders, plugins.Folders(s.Folder)...)
		}
		local = append(local, s.Local...)
	}
	var recipe string
	if len(list.Distinct(local)) == 1 {
		recipe = plugins.Recipe(local[0]) + "\n" + policy.Recipe(local[0])
	}
	for _, p := range known() {
		if p.Variable == "" || prune {
			continue
		}
		own := rewrite.ReadVariableDefault(recipe, p.Variable)
		seen.Defaults[p.Variable] = own
		switch {
		case p.HasList,
			p.PythonOnly && !list.Every(steps, buildsPythonPackage),
			slices.ContainsFunc(folders, func(f plugins.Folder) bool { return f.Settings[p.Variable] != "" }),
			seen.givesValue(p.Variable),
			own.IsGiven && len(own.Codes) == 0: // only the project can compute its default
			seen.Spared = append(seen.Spared, p.Variable)
		}
	}
	return seen
}

func buildsPythonPackage(s plugins.Step) bool {
	return s.Makes == plugins.Installs || s.Makes == plugins.NewFiles || s.Tool == "setup.py"
}

// scriptOf returns a step's command line, with the text of its shell script, Makefile or cargo configuration.
func scriptOf(s plugins.Step) string {
	paths := []string{filepath.Join(s.Dir, ".cargo/config.toml")}
	if s.Folder != "" {
		paths = append(paths, filepath.Join(s.Folder, "Makefile"))
	}
	for _, word := range s.Args[:min(2, len(s.Args))] { // ./build.sh, or sh build.sh
		if filepath.Ext(word) == ".sh" {
			paths = append(paths, files.Join(s.Dir, word))
		}
	}
	texts := append([]string{strings.Join(s.Args, " "), os.Getenv("CMAKE_ARGS")}, list.Map(paths, plugins.ReadText)...)
	return strings.Join(texts, "\n") + "\n"
}

// givesValue reports whether the command gives a variable's name a value that the environment would beat: as an option
// for CMake, or as a default.
func (s Seen) givesValue(variable string) bool {
	option := regexp.MustCompile(`(-D *|\bdefine\.)` + variable + `\b`)
	return option.MatchString(s.script) || rewrite.ReadVariableDefault(s.script, variable).IsGiven
}

// spellsOut reports whether the command names some architectures itself, so that they are not on its lines for the
// variable's sake.
func (s Seen) spellsOut(variable string, codes []archdb.Code) bool {
	return !strings.Contains(s.script, variable) && rewrite.NamesEveryArch(s.script, codes)
}

// reads reports whether the command is likely to read a project's variable.
func (s Seen) reads(p project) bool {
	return slices.Contains(s.tools, p.ReadBy) || strings.Contains(s.script, p.Variable)
}
