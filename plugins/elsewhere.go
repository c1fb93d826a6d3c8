package plugins

import (
	"slices"

	"archc/internal/list"
)

// Wrapper is a program that runs a build in an environment of its own, where archc's settings do not hold.
type Wrapper struct {
	Name       string
	Does       string // follows the name
	HowToEnter string // how to put archc inside it
}

// wrapperOf returns the wrapper that a command calls, or nil.
func wrapperOf(c command) *Wrapper {
	const (
		isolates  = "runs the build in an environment of its own, which archc's settings do not reach"
		activates = "activates an environment, which puts that one's own nvcc ahead of the shim"
		inRecipe  = "add archc to the recipe's build requirements, " +
			"and put `archc run --` before the command in its script"
		inside = "put `archc run --` right before the build's own command"
	)
	isConda := slices.Contains([]string{"conda", "mamba", "micromamba", "pixi"}, c.program)
	verb, _ := list.Find(c.args, isOneOf([]string{"run", "build", "mambabuild"}))
	switch {
	case isConda && verb == "run":
		return &Wrapper{c.program + " run", activates, inside + ", after `" + c.program + " run` and its options"}
	case isConda && verb != "":
		return &Wrapper{c.program + " " + verb, isolates, inRecipe}
	case c.program == "conda-build", c.program == "rattler-build":
		return &Wrapper{c.program, isolates, inRecipe}
	case slices.Contains([]string{
		"sudo", "doas", "su", "docker", "podman", "apptainer", "singularity", "cibuildwheel", "ssh", "tox", "bazel",
	}, c.program):
		return &Wrapper{c.program, isolates, inside}
	}
	return nil
}
