// Package release names this release, for the program and for its packages.
package release

// What `archc version` prints, and what pip shows.
const (
	Version = "0.1.0"
	Summary = "Build CUDA code for the GPUs that it has to run on, and verify that it will"
)
