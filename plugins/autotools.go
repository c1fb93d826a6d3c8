package plugins

// autotoolsPlugin knows configure scripts. Make does the building.
var autotoolsPlugin = plugin{
	program: "configure|autoreconf",
	step:    func(command) Step { return Step{Tool: "autotools", Makes: Nothing} },
	folder:  markedBy("configure", "config.status"),
}
