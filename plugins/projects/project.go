// Package projects knows what particular projects need from a build's environment, and writes the values of the
// variables that depend on the policy: lists of architectures, and caches.
package projects

import (
	"embed"
	"maps"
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

type row struct {
	Names      []string
	Variable   string
	Syntax     syntaxName
	Accepts    []archdb.Arch
	HasList    bool   `toml:"has_list"`
	PythonOnly bool   `toml:"python_only"`
	ReadBy     string `toml:"read_by"`
	CMake      string
	Switch     struct{ Name, On string }
	Option     string
	Lowest     archdb.Arch
	FromSource map[string]string `toml:"from_source"`
	Repository string
	Tags       map[string]string
	Published  string
	WithTorch  bool `toml:"with_torch"`
	NotOnPyPI  bool `toml:"not_on_pypi"`
	Switches   []string
	Backend    string
}

// rows decodes the embedded table. It is part of the program, so a fault in it is a bug that every test finds.
var rows = sync.OnceValue(func() []row {
	var file struct{ Project []row }
	archdb.DecodeTable(table, "projects.toml", &file)
	return file.Project
})

// Supports fails if a project is known not to run on one of the targets, which its build would take hours
// not to say.
func Supports(name string, targets []archdb.Target) error {
	for _, r := range rows() {
		tooOld := list.Filter(targets, func(t archdb.Target) bool { return t.Arch.Capability < r.Lowest.Capability })
		if slices.Contains(r.Names, python.NormalName(name)) && len(tooOld) > 0 {
			return fix.Advise("take %s out of the targets for this build", text.List(tooOld)).
				Errorf("%s needs %s or newer, so it cannot run on %s", r.Names[0], r.Lowest, text.List(tooOld))
		}
	}
	return nil
}

// Variable is one of the environment.
type Variable struct{ Name, Value string }

// FromSource returns the variables that stop projects from downloading prebuilt wheels, and pip and uv from
// taking wheels for the named requirements.
func FromSource(requirements []string) []Variable {
	var all []Variable
	for _, r := range rows() {
		for _, name := range slices.Sorted(maps.Keys(r.FromSource)) {
			all = append(all, Variable{name, r.FromSource[name]})
		}
	}
	if len(requirements) > 0 {
		for _, names := range plugins.VariablesOf(nil).NoBinary {
			all = append(all, Variable{names.Variable, strings.Join(requirements, names.Separator)})
		}
	}
	return all
}

// Downloads reports whether any of the distributions fetches a prebuilt wheel while it seems to build.
func Downloads(names []string) bool {
	isNamed := func(name string) bool { return slices.Contains(names, name) }
	return slices.ContainsFunc(rows(), func(r row) bool { return r.FromSource != nil && slices.ContainsFunc(r.Names, isNamed) })
}
