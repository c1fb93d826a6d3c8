// Package projects knows what particular projects need from a build's environment, and writes the values of the
// variables that depend on the policy: lists of architectures, and caches.
package projects

import (
	"embed"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
	"archc/plugins"
)

//go:embed projects.toml
var table embed.FS

// project is a row of projects.toml, which explains the fields.
type project struct {
	Names      []string
	Variable   string
	Syntax     string
	Accepts    []archdb.Arch
	HasList    bool   `toml:"has_list"`
	PythonOnly bool   `toml:"python_only"`
	ReadBy     string `toml:"read_by"`
	CMake      string
	Switch     struct{ Name, On string }
	Option     string
	Lowest     archdb.Arch
	FromSource map[string]string `toml:"from_source"`
	Tags       map[string]string
	Supply
}

// known decodes the embedded table. It is part of the program, so a fault in it is a bug that every test finds.
var known = sync.OnceValue(func() []project {
	var file struct{ Project []project }
	archdb.DecodeTable(table, "projects.toml", &file)
	return file.Project
})

// projectOf returns the project that a distribution belongs to, or the zero value.
func projectOf(distribution string) project {
	matches := func(pattern string) bool {
		isMatch, _ := path.Match(pattern, python.NormalName(distribution))
		return isMatch
	}
	p, _ := list.Find(known(), func(p project) bool { return slices.ContainsFunc(p.Names, matches) })
	return p
}

// Supports fails if a distribution is known not to run on one of the targets. Its build would take hours, and not
// say so.
func Supports(distribution string, targets []archdb.Target) error {
	p := projectOf(distribution)
	tooOld := list.Filter(targets, func(t archdb.Target) bool { return t.Arch.Capability < p.Lowest.Capability })
	if len(tooOld) == 0 {
		return nil
	}
	return fix.Advise("take %s out of the targets for this build", text.List(tooOld)).
		Errorf("%s needs %s or newer, so it cannot run on %s", p.Names[0], p.Lowest, text.List(tooOld))
}

// Variable is an environment variable with its value.
type Variable struct{ Name, Value string }

// FromSource returns the variables that stop projects from downloading prebuilt wheels, and pip and uv from
// taking wheels for the named distributions.
func FromSource(distributions []string) []Variable {
	var all []Variable
	for _, p := range known() {
		for _, name := range slices.Sorted(maps.Keys(p.FromSource)) {
			all = append(all, Variable{Name: name, Value: p.FromSource[name]})
		}
	}
	if len(distributions) > 0 {
		for _, noBinary := range plugins.AllVariables().NoBinary {
			all = append(all, Variable{Name: noBinary.Variable, Value: strings.Join(distributions, noBinary.Separator)})
		}
	}
	return all
}

// Downloads reports whether any of the distributions fetches a prebuilt wheel while it seems to build.
func Downloads(distributions []string) bool {
	return slices.ContainsFunc(distributions, func(name string) bool { return len(projectOf(name).FromSource) > 0 })
}
