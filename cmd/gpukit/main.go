// Command gpukit holds archc's verdicts against real launches.
//
// Given a folder, it builds the kit there: probes, a copy of archc, and a copy of itself named check. Run that from the
// top of the repository, through ./dev. Started as check, on a machine with a GPU, it launches the probes.
package main

import (
	"os"
	"path/filepath"
)

func main() {
	if filepath.Base(os.Args[0]) == "check" {
		checkKit()
	} else {
		makeKit()
	}
}
