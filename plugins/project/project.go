// Package project knows how build tools and projects are told about CUDA: their variables, their caches, and
// where a command line puts what it builds.
package project

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"archc/archdb"
	"archc/archdb/text"
	"archc/plugins/python"
)

//go:embed projects.toml
var table string

type row struct {
	Names      []string
	Variable   string
	Syntax     syntaxName
	Accepts    []archdb.Arch
	Lowest     archdb.Arch
	FromSource map[string]string `toml:"from_source"`
}

// rows decodes the embedded table. It is part of the program, so a fault in it is a bug that every test finds.
var rows = sync.OnceValue(func() []row {
	var file struct{ Project []row }
	if meta, err := toml.Decode(table, &file); err != nil || len(meta.Undecoded()) > 0 {
		panic(fmt.Sprintf("projects.toml: %v %v", err, meta.Undecoded()))
	}
	return file.Project
})

// Supports fails if a project is known not to run on one of the targets, which its build would take hours
// not to say.
func Supports(name string, targets []archdb.Target) error {
	for _, r := range rows() {
		tooOld := slices.DeleteFunc(slices.Clone(targets), func(t archdb.Target) bool { return t.Arch.Capability >= r.Lowest.Capability })
		if slices.Contains(r.Names, python.NormalName(name)) && len(tooOld) > 0 {
			return fmt.Errorf("%s needs %s or newer, so it cannot run on %s\nfix: take %s out of the targets for this build",
				r.Names[0], r.Lowest, text.List(tooOld), text.List(tooOld))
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
		all = append(all, Variable{"PIP_NO_BINARY", strings.Join(requirements, ",")}, Variable{"UV_NO_BINARY_PACKAGE", strings.Join(requirements, " ")})
	}
	return all
}

// Downloads reports whether any of the distributions fetches a prebuilt wheel while it seems to build.
func Downloads(names []string) bool {
	return slices.ContainsFunc(rows(), func(r row) bool { return r.FromSource != nil && hasAny(names, r.Names...) })
}
