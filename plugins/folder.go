package plugins

import (
	"path/filepath"
	"slices"

	"archc/internal/files"
)

// Folder is what a build system keeps in a folder.
type Folder struct {
	Path       string
	Tool       string   // the build system's name, for people
	Source     string   // the project that it builds, if that is known
	Marker     string   // the file that configuring writes
	Standalone bool     // other build systems do not build in it, though it may lie in their source tree
	Probes     []string // the subfolders that hold the system's probes

	Compiler    string            // the nvcc that it is fixed to
	HostTools   []string          // the settings and files that choose its host compiler
	SwitchesOff []Switch          // the options that look like a switch for CUDA, and are off
	Afresh      []string          // the command that configures the same project in a new folder
	Settings    map[string]string // the project's options, with their values
	Configure   []string          // the command that changes options, given as -DNAME=VALUE

	Generated     []File   // the files that archc wrote into a mirror, and that the folder needs in order to build
	Installed     []string // the files that it last installed
	InstallScript string   // the name of its scripts that change run paths as they install

	Kept    []string // results that are not built again while they are newer than their sources
	Objects []string // the subfolders with the objects that the Kept results are linked from
}

// File is a path, and what belongs there.
type File struct {
	Path    string
	Content []byte
}

// Switch is a project's own option for building with CUDA.
type Switch struct {
	Name   string
	Value  string   // the value that it has now
	TurnOn []string // the command that turns it on
}

// Folders reads what any system keeps in each of the folders.
func Folders(dirs ...string) []Folder {
	var all []Folder
	for _, dir := range dirs {
		for _, p := range table {
			if p.folder == nil {
				continue
			}
			if f, ok := p.folder(dir); ok {
				f.Path = dir
				all = append(all, f)
			}
		}
	}
	return all
}

// markedBy returns a plugin's folder function for a tool of whose folders archc knows only the marker file.
func markedBy(tool, marker string) func(string) (Folder, bool) {
	return func(dir string) (Folder, bool) {
		path := filepath.Join(dir, marker)
		return Folder{Tool: tool, Marker: path}, files.Exists(path)
	}
}

// Setting returns the command that gives one of the project's options a value.
func (f Folder) Setting(name, value string) []string {
	return slices.Insert(slices.Clone(f.Configure), 1, "-D"+name+"="+value)
}
