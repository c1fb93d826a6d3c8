package plugins

import "slices"

// Folder is what a build system keeps in a folder.
type Folder struct {
	Path       string
	Tool       string   // the build system's name, for people
	Source     string   // the project that it builds, if that is known
	Marker     string   // the file that configuring writes
	Standalone bool     // other build systems do not build in it, though it may lie in their source tree
	Probes     []string // subfolders with the system's own test programs

	Compiler    string   // the nvcc that it is fixed to
	HostTools   []string // the settings and files that choose its host compiler
	SwitchesOff []Switch
	Afresh      []string          // the command that configures the same project in a new folder
	Settings    map[string]string // the project's options, with their values
	Configure   []string          // the command that changes some, given as -DNAME=VALUE

	Generated     []File   // of archc's, in a mirror, without which it cannot be built
	Installed     []string // the files that it last installed
	InstallScript string   // the name of its scripts that change run paths as they install

	Kept    []string // results that are not built again while they are newer than their sources
	Objects []string // subfolders with the objects behind those
}

// Setting returns the command that gives one of the project's options a value.
func (f Folder) Setting(name, value string) []string {
	return slices.Insert(slices.Clone(f.Configure), 1, "-D"+name+"="+value)
}

// File is a path, and what belongs there.
type File struct {
	Path    string
	Content []byte
}

// Switch is a project's own option for building with CUDA.
type Switch struct {
	Name   string
	Value  string   // that it has now
	TurnOn []string // a command
}
