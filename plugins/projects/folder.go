package projects

import (
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/plugins"
)

func rowsIn(f plugins.Folder) []row {
	return list.Filter(rows(), func(r row) bool { return r.CMake != "" && f.Settings[r.CMake+"_SOURCE_DIR"] != "" })
}

// SwitchesOff returns the switches for CUDA that are off in a build folder, first those of known projects.
func SwitchesOff(f plugins.Folder) []plugins.Switch {
	var off []plugins.Switch
	for _, r := range rowsIn(f) {
		value := f.Settings[r.Switch.Name]
		isOn, _ := policy.ParseBool(value)
		if r.Switch.Name != "" && !isOn && !strings.EqualFold(value, r.Switch.On) {
			off = append(off, plugins.Switch{Name: r.Switch.Name, Value: value, TurnOn: f.Setting(r.Switch.Name, r.Switch.On)})
		}
	}
	return append(off, f.SwitchesOff...)
}

// Option is a project's list of architectures by which it also picks sources or macros. The shim cannot add those.
type Option struct {
	Project, Name string
	Listed        []archdb.Arch // none if the project chooses
}

// Options returns those that a build folder has.
func Options(f plugins.Folder) []Option {
	var options []Option
	for _, r := range rowsIn(f) {
		value, ok := f.Settings[r.Option]
		if !ok {
			continue
		}
		o := Option{Project: r.CMake, Name: r.Option}
		for _, code := range syntaxes["numbers"].readAll(strings.ReplaceAll(value, " ", ";")) {
			o.Listed = append(o.Listed, code.Arch)
		}
		options = append(options, o)
	}
	return options
}
