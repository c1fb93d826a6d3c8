package plugins

import "archc/internal/list"

// mesonPlugin knows Meson. It has no variables, as Meson finds nvcc on PATH, and its build folders are ninja's.
var mesonPlugin = plugin{
	program: "meson",
	step:    mesonStep,
	redo: func(s Step, _ []string) (Redo, bool) {
		redo := followsPolicyOrCleans("meson", "compile", "-C", s.Folder, "--clean")
		return redo, s.Tool == "meson" && s.Makes == InFolder
	},
}

// mesonValued are the options that take the next argument as their value.
var mesonValued = []string{
	"-C", "-D", "--prefix", "--buildtype", "--backend", "--cross-file", "--native-file", "--wrap-mode", "--libdir",
}

func mesonStep(c command) Step {
	s := Step{Tool: "meson"}
	verb, c := c.verb(mesonValued...)
	switch verb {
	case "compile", "install", "test":
		s.Makes = InFolder
		s.Folder = c.abs(c.option("-C"))
		if verb == "compile" && c.has("--clean") {
			s.Makes = Nothing
		}
	case "setup", "configure":
		s.Makes = Nothing
		s.Folder = c.abs(list.FirstOr(c.operands(mesonValued...), ""))
	case "", "introspect", "init", "wrap", "subprojects", "rewrite", "format", "env2mfile", "help":
		s.Makes = Nothing
	default:
		s.MayBeIdle = true // `meson FOLDER` is an old way to write setup
	}
	return s
}
