// Package project knows how build tools and projects are told about CUDA: their variables, their caches, and
// where a command line puts what it builds.
package project

import (
	_ "embed"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"archc/archdb"
	"archc/archdb/files"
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
	Repository string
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

// Source writes the requirement that gets pip a version's source. A local version such as 0.9.0a0+01dfa8e was
// built from that commit.
func Source(name, version string) string {
	release, local, _ := strings.Cut(version, "+")
	for _, r := range rows() {
		switch {
		case r.Repository == "" || !slices.Contains(r.Names, python.NormalName(name)):
		case commit().MatchString(local):
			return "git+" + r.Repository + "@" + local
		case release != "":
			return "git+" + r.Repository + "@v" + release
		}
	}
	return strings.TrimSuffix(name+"=="+release, "==")
}

var commit = text.Pattern(`^[0-9a-f]{7,40}$`)

var generated = text.Pattern(`(?i)\A(?:#.*\n|\s)*#.*generated`)

// MadeIn returns the folder at or just above a file whose hand-written Makefile names it.
func MadeIn(path string) (string, bool) {
	if strings.Contains(path, "!") { // it lies in an archive
		return "", false
	}
	for _, dir := range []string{filepath.Dir(path), filepath.Dir(filepath.Dir(path))} {
		recipe, _ := files.ReadRegular(filepath.Join(dir, "Makefile"), 1<<20)
		if strings.Contains(string(recipe), filepath.Base(path)) && !generated().Match(recipe) {
			return dir, true
		}
	}
	return "", false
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
