package build

import (
	"archc/archdb/files"
	"archc/plugins/python"
)

// Product is something to build again: a distribution, or without one a file.
type Product struct {
	File         files.Location
	Distribution *python.Distribution
	Requirement  string   // gets the distribution's source, where its origin has none
	Installer    []string // in place of `pip install`
	Isolated     bool     // the environment lacks the build's tools, so the installer has to fetch them
}

// Rebuild is how to build a product again. The zero value says that no build system knows.
type Rebuild struct {
	Remove     []string // files that would make the build find nothing to do
	Command    []string
	FromSource bool // a prebuilt wheel must not be taken
}

// Redo is how to make a step build again what it takes for up to date. It removes only what the step can make again.
type Redo struct {
	Remove []string
	Before [][]string // commands
	Args   []string   // for the step itself
	Env    string     // NAME=value, for a step that a script runs

	IsDone        bool // the step already builds everything again
	TakesTargets  bool // what it then builds for one architecture follows the targets, by a variable that archc sets
	FollowsPolicy bool // it builds again by itself what the shim compiled under another policy, with few exceptions
}
