package projects

import (
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/plugins"
)

// builtIn returns the known projects that a CMake build folder builds.
func builtIn(f plugins.Folder) []project {
	return list.Filter(known(), func(p project) bool {
		return p.CMake != "" && f.Settings[p.CMake+"_SOURCE_DIR"] != ""
	})
}

// SwitchesOff returns the switches for CUDA that are off in a build folder. Known projects' switches come first.
func SwitchesOff(f plugins.Folder) []plugins.Switch {
	var off []plugins.Switch
	for _, p := range builtIn(f) {
		name := p.Switch.Name
		value := f.Settings[name]
		isTrue, _ := policy.ParseBool(value)
		isOn := isTrue || strings.EqualFold(value, p.Switch.On)
		if name != "" && !isOn {
			off = append(off, plugins.Switch{Name: name, Value: value, TurnOn: f.Setting(name, p.Switch.On)})
		}
	}
	return append(off, f.SwitchesOff...)
}

// Option is a project's list of architectures by which it also picks sources or macros, which the shim cannot add.
type Option struct {
	Project, Name string
	Listed        []archdb.Arch // none if the project chooses
}

// Options returns the options of known projects that a build folder has.
func Options(f plugins.Folder) []Option {
	var options []Option
	for _, p := range builtIn(f) {
		value, isSet := f.Settings[p.Option]
		if !isSet {
			continue
		}
		o := Option{Project: p.CMake, Name: p.Option}
		for _, code := range syntaxes["numbers"].readAll(strings.ReplaceAll(value, " ", ";")) {
			o.Listed = append(o.Listed, code.Arch)
		}
		options = append(options, o)
	}
	return options
}
