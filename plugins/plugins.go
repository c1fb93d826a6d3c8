// Package plugins knows the build systems: what a command makes and where, what a build folder holds, which variables
// lead to the shim, and how to build something again.
//
// To add a build system, declare a plugin in a file of its own (meson.go is a short one to copy), and name it in the
// table in plugins.go; a test fails until you do. The shim must not import this package, so in two cases the system
// also needs a row elsewhere:
//
//   - It makes probes with nvcc, or its build folder's tool reads dependency files: name the probes' folders or files,
//     or the file that marks the build folder, in compiler/rewrite/probe_table.go.
//   - A file of its own marks the top of a project: name that file in internal/policy/project.go.
//
// Plugins share the reading of a command (command.go), of `sh -c` (script.go), of make-like goals (goals.go), of what
// pip, uv and build have in common (python_command.go), and of a project's files (build_files.go).
package plugins

// plugin is what archc knows of one build system. Only program and step are required.
//
// One build often runs several systems, as when pip calls CMake and CMake calls ninja. So every plugin is asked about
// every folder and every step, whichever program the command starts.
type plugin struct {
	// program is a regular expression for the whole name of its program, or of its Python module or script.
	program string
	// needsPython says that the name is this system's only when a Python interpreter runs it.
	needsPython bool
	// step says what a call of the program makes, and where. It leaves Makes unset for a call that it does not
	// understand.
	step func(command) Step

	variables Variables
	// folder reads what the system keeps in a folder, if anything. It need not set Path.
	folder func(dir string) (Folder, bool)
	// redo says how to make a step, perhaps another system's, build again some files that this system takes for up
	// to date.
	redo func(s Step, stale []string) (Redo, bool)
	// rebuild returns the command that builds a file again, if this system made the file.
	rebuild func(file string) []string
}

// table lists every plugin. Where two could answer, the earlier does.
var table = []*plugin{
	&pipPlugin,
	&uvPlugin,
	&pybuildPlugin,
	&setuptoolsPlugin,
	&cargoPlugin,
	&cmakePlugin,
	&mesonPlugin,
	&ninjaPlugin,
	&autotoolsPlugin,
	&makePlugin,
}
