package project

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/plugins"
	"archc/plugins/build"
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

// setsDefault reports whether a step gives a variable's name a value in a way that the environment might beat: as an
// option for CMake, or in its local project's setup.py.
func setsDefault(s build.Step, variable string) bool {
	option := regexp.MustCompile(`(-D *|\bdefine\.)` + variable + `\b`)
	assignment := regexp.MustCompile(`(?m)^[^#\n]*environ(\.setdefault\(\s*["']` + variable + `["']|\[["']` + variable + `["']\]\s*=[^=])`)
	return variable != TorchList && option.MatchString(strings.Join(s.Args, " ")+" "+os.Getenv("CMAKE_ARGS")) ||
		slices.ContainsFunc(text.Map(s.Local, Recipe), assignment.MatchString)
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
