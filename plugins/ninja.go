package plugins

// ninjaPlugin knows ninja, whatever wrote its build.ninja.
var ninjaPlugin = plugin{
	program: "ninja",
	step:    ninjaStep,
	folder:  markedBy("ninja", "build.ninja"),
	redo: func(s Step, _ []string) (Redo, bool) {
		return followsPolicyOrCleans("ninja", "-C", s.Folder, "-t", "clean"), s.Tool == "ninja"
	},
}

func ninjaStep(c command) Step {
	s := goalsStep("ninja", c.abs(c.option("-C")), c.operands("-C", "-f", "-d", "-w"))
	if c.has("-n", "-t", "--dry-run") {
		s.Makes = Nothing
	}
	return s
}
