package plugins

import (
	"cmp"
	"regexp"
	"slices"

	"archc/internal/text"
)

// Makes says where a step's results are.
type Makes int

// The places of a step's results.
const (
	Anything Makes = iota // not known: whatever is new where the step and the shim ran
	Nothing               // the step only configures, cleans or lists
	InFolder              // all of the step's Folder, built now or not
	NewFiles              // whatever is new in the folders of New
	Installs              // distributions in the step's Site, or else in Python's environment
)

// Step is one program that a command runs. The zero value is a step of an unknown tool.
type Step struct {
	Tool string   // the name of its build system, if it has one
	Args []string // the program first
	Dir  string   // where it starts

	Makes     Makes
	MayBeIdle bool     // it is no fault if the step turns out to make nothing
	Elsewhere *Wrapper // if it builds in another environment

	Folder    string   // its build folder
	Source    string   // the project that it configures
	New       []string // the folders that get its new files
	Site      string   // the folder that it installs into, if that is not Python's own
	Skips     []string // the names of subfolders that hold none of its results
	Recursive bool     // it may drive the standalone build folders under its own
	Nested    []string // folders under which a Python back end may keep build folders

	Python    string   // the interpreter whose environment it works in
	Syncs     bool     // every distribution in that environment is its result
	Isolated  bool     // it builds with packages of its own, not Python's
	Named     []string // the distributions that it names
	Local     []string // the projects' folders, archives and scripts that it names
	Reinstall []string // if it may take prebuilt wheels: its flags for installing what is installed already
	NoBinary  []string // arguments that make it build what it names from source, where no variable does

	// SeesInstalled is the NAME=value under which it is not Isolated, if it has one.
	SeesInstalled string
}

// writesInto notes that a step's results are the new files in a folder.
func (s *Step) writesInto(folder string) {
	s.Makes = NewFiles
	s.New = []string{folder}
}

// Steps reads a command, looking inside `sh -c` and through prefixes such as env and time. What it does not
// understand is a step of an unknown tool, so there is always at least one step.
func Steps(args []string, dir string) []Step {
	if steps := readSteps(args, dir); len(steps) > 0 {
		return steps
	}
	return []Step{{Args: args, Dir: dir}}
}

// readSteps is Steps, but returns none for a command that runs nothing of interest.
func readSteps(args []string, dir string) []Step {
	args = withoutPrefixes(args)
	if len(args) == 0 {
		return nil
	}
	if source, isScript := shellScript(args); isScript {
		return readScript(source, dir).steps
	}
	c := commandOf(args, dir)
	s := stepOf(c)
	s.Args = args
	s.Dir = dir
	s.Python = cmp.Or(s.Python, c.python)
	return []Step{s}
}

// IsScript reports whether a command is a shell's script, however short.
func IsScript(args []string) bool {
	_, isScript := shellScript(withoutPrefixes(args))
	return isScript
}

// stepOf asks the plugin whose program a command calls.
func stepOf(c command) Step {
	byPython := c.python != ""
	for _, p := range table {
		if p.needsPython && !byPython {
			continue
		}
		if regexp.MustCompile(`^(` + p.program + `)$`).MatchString(c.program) {
			return p.step(c)
		}
	}
	unknown := Step{Elsewhere: wrapperOf(c)}
	if byPython && c.path != "" {
		unknown.Local = []string{c.path}
	}
	return unknown
}

// FromSource returns a command whose steps have their NoBinary arguments, also inside `sh -c`.
func FromSource(args []string, dir string) []string {
	source, isScript := shellScript(withoutPrefixes(args))
	if !isScript {
		return slices.Concat(args, Steps(args, dir)[0].NoBinary)
	}
	edited := source
	// The last call goes first, so that the earlier ones keep their offsets.
	for _, c := range slices.Backward(readScript(source, dir).calls) {
		if len(c.noBinary) > 0 {
			edited = edited[:c.end] + " " + text.Command(c.noBinary...) + edited[c.end:]
		}
	}
	args = slices.Clone(args)
	args[slices.Index(args, source)] = edited
	return args
}
