package project

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/plugins"
	"archc/plugins/build"
	"archc/plugins/internal/system"
)

// Spared names the variables that could replace a list of the project's or the user's in a build with these steps.
func Spared(steps []build.Step, prune bool) []string {
	spared := plugins.Variables(steps).Spared
	if prune {
		return spared
	}
	for _, r := range rows() {
		setsIt := func(s build.Step) bool { return setsDefault(s, r.Variable) }
		if r.Variable != "" && (r.HasList || r.PythonOnly && !list.Every(steps, isPythons) || slices.ContainsFunc(steps, setsIt)) {
			spared = append(spared, r.Variable)
		}
	}
	return spared
}

func isPythons(s build.Step) bool {
	return s.Makes == build.Installs || s.Makes == build.NewFiles || s.Tool == string(SetupPy)
}

// waysToDefault are how Python and the shell give NAME a default.
var waysToDefault = []string{
	`environ\.setdefault\(\s*["']NAME["']`,
	`environ\[["']NAME["']\]\s*=[^=]`,
	`(environ\.get|getenv)\(\s*["']NAME["']\s*(,|\)\s*or\b)\s*(["']\w|[A-Z_]{2})`, // a string or a constant
	`\$\{NAME:?[-=][^}]`,
}

// setsDefault reports whether a step plainly gives a variable's name a value that the environment would beat: as an
// option for CMake, or as a default in its setup.py, Makefile, script or cargo configuration.
func setsDefault(s build.Step, variable string) bool {
	pattern := func(expr string) *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(expr, "NAME", variable))
	}
	option := pattern(`(-D *|\bdefine\.)NAME\b`)
	assignment := pattern(`(?m)^[^#\n]*(` + strings.Join(waysToDefault, "|") + `)|^(export +)?NAME *(\?| )=`)
	scripts := []string{filepath.Join(s.Dir, ".cargo", "config.toml")}
	if s.Folder != "" {
		scripts = append(scripts, filepath.Join(s.Folder, "Makefile"))
		if slices.ContainsFunc(plugins.Folders(s.Folder), func(f build.Folder) bool { return f.Settings[variable] != "" }) {
			return true
		}
	}
	for _, word := range s.Args[:min(2, len(s.Args))] {
		if filepath.Ext(word) == ".sh" {
			scripts = append(scripts, system.Command{Dir: s.Dir}.Abs(word))
		}
	}
	recipes := text.Map(s.Local, Recipe)
	for _, path := range scripts {
		content, _ := files.ReadRegular(path, 1<<20)
		recipes = append(recipes, string(content))
	}
	return option.MatchString(strings.Join(s.Args, " ")+" "+os.Getenv("CMAKE_ARGS")) || slices.ContainsFunc(recipes, assignment.MatchString)
}

// RefusedByTorch returns the items of the user's TORCH_CUDA_ARCH_LIST that the installed PyTorch would stop at, and the
// list without them.
func (l Lists) RefusedByTorch() (refused []string, rest string) {
	s := syntaxes["torch"]
	var kept []string
	for _, item := range s.split(l.Getenv(TorchList)) {
		arch, ok := archdb.ParseArch(item)
		isSpelledRight := strings.TrimSuffix(item, "+PTX") == arch.Dotted()+string(arch.Suffix)
		if l.Torch != nil && ok && (!isSpelledRight || !slices.Contains(l.Torch, arch)) {
			refused = append(refused, item)
		} else {
			kept = append(kept, item)
		}
	}
	return refused, s.join(kept, nil)
}
