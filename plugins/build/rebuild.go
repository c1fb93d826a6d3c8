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
