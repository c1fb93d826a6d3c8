package build

// Folder is what a build system keeps in a folder.
type Folder struct {
	Path       string
	Tool       string   // the build system's name, for people
	Marker     string   // the file that configuring writes
	Standalone bool     // other build systems do not build in it, though it may lie in their source tree
	Probes     []string // subfolders with the system's own test programs

	Compiler    string   // the nvcc that it is fixed to
	HostTools   []string // the settings and files that choose its host compiler
	SwitchesOff []Switch
	Afresh      []string // the command that configures the same project in a new folder

	Kept    []string // results that are not built again while they are newer than their sources
	Objects []string // subfolders with the objects behind those
}

// Switch is a project's own option for building with CUDA.
type Switch struct {
	Name   string
	TurnOn []string // a command
}
