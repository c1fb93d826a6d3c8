package plugins

// This file holds what a build system's plugin tells the rest of archc: what a command does, what a build folder
// holds, which variables lead to the shim, and how to build something again. It is only data.

// Makes says where a step's results are.
type Makes int

// The places.
const (
	Anything Makes = iota // not known: whatever is new where the step and the shim ran
	Nothing               // it only configures, cleans or lists
	InFolder              // all of its Folder, built now or not
	NewFiles              // whatever is new in the folders of New
	Installs              // distributions in its Site, or else in Python's environment
)

// Step is one program that a command runs. The zero value is an unknown tool.
type Step struct {
	Tool string   // its build system's name, if it has one
	Args []string // the program first
	Dir  string

	Makes     Makes
	MayBeIdle bool // it is no fault if it turns out to make nothing
	Elsewhere bool // it builds in another environment, which archc's variables do not reach

	Folder    string   // its build folder
	Source    string   // the project that it configures
	New       []string // folders
	Site      string
	Skips     []string // names of subfolders that hold none of its results
	Recursive bool     // it may drive the standalone build folders under its own
	Nested    []string // folders under which a Python back end may keep build folders

	Python    string   // the interpreter whose environment it works in
	Isolated  bool     // it builds with packages of its own, not Python's
	Named     []string // the distributions that it names
	Local     []string // the projects' folders, archives and scripts that it names
	Reinstall []string // if it may take prebuilt wheels: its flags for installing what is installed already
	NoBinary  []string // arguments that make it build what it names from source, where no variable does
}
