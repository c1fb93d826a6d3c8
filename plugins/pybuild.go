package plugins

// pybuildPlugin knows `python -m build`.
var pybuildPlugin = plugin{
	program:     "build",
	needsPython: true,
	step:        func(c command) Step { return wheelBuildStep("build", c) },
}
