package pipeline

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/list"
)

// Tool is the kind of a step.
type Tool string

// The steps of a compile, in nvcc's order.
const (
	Preprocess Tool = "preprocess"
	Depend     Tool = "dependencies" // nvcc does this itself, and so does the pipeline
	FrontEnd   Tool = "cudafe++"
	Cicc       Tool = "cicc"
	Ptxas      Tool = "ptxas"
	Fatbinary  Tool = "fatbinary"
	Host       Tool = "host"

	Compare Tool = "compare"      // archc's own: the Review
	Trim    Tool = "trim"         // archc's own, under `fast`
	Trial   Tool = "cicc-trimmed" // cicc, on what Trim made
)

// The options with which cudafe++ and cicc agree on a source's module id and its stubs.
const (
	generateID = "--gen_module_id_file"
	idFile     = "--module_id_file_name"
	stubFile   = "--stub_file_name"
)

// Step is a program to run, with the intermediate files that it reads and writes.
type Step struct {
	Tool   Tool
	Args   []string // the program first
	Reads  []string // not the source and its headers, which no step writes
	Writes []string
	Input  string  // the file whose size says how heavy it is
	Output string  // the main one of Writes
	Needs  []*Step // those that write what it reads

	label        string            // tells it from the others of its tool
	do           func() error      // archc's own work, in place of a program
	check        func(*Step) error // of what the program wrote
	optional     bool              // its diagnostics are not shown, and its failure does not fail the compile
	takesNoShare bool              // of the budget
	isNeedless   func() bool       // asked when it is ready; if so it does not run
	guess        *guess
	deliverTo    string // where Output is moved at the end
}

// A guess lets a step start before one of the files that it reads is there, by making that file itself. If the
// real file turns out to differ, the step runs again as usual.
type guess struct {
	step      *Step // what runs meanwhile
	real, own string
}

// Name tells a step from the others of its tool.
func (s *Step) Name() string { return strings.TrimSpace(string(s.Tool) + " " + s.label) }

// value returns the argument after an option, or after its "=".
func (s *Step) value(option string) string {
	for i, arg := range s.Args {
		if value, ok := strings.CutPrefix(arg, option+"="); ok {
			return value
		}
		if arg == option && i+1 < len(s.Args) {
			return s.Args[i+1]
		}
	}
	return ""
}

// lastValue returns the argument after the last of an option. An earlier one may be the user's own text.
func (s *Step) lastValue(option string) string {
	for i := len(s.Args) - 2; i > 0; i-- {
		if s.Args[i] == option {
			return s.Args[i+1]
		}
	}
	return ""
}

// lastEndingIn returns the last file with an ending, other than the step's output.
func (s *Step) lastEndingIn(ending string) string {
	for _, arg := range slices.Backward(s.Args[1:]) {
		if strings.HasSuffix(arg, ending) && arg != s.Output {
			return arg
		}
	}
	return ""
}

func (s *Step) has(arg string) bool { return slices.Contains(s.Args, arg) }

// edited returns a copy that can be changed.
func (s *Step) edited() *Step {
	c := *s
	c.Args, c.Reads, c.Writes = slices.Clone(s.Args), slices.Clone(s.Reads), slices.Clone(s.Writes)
	return &c
}

// withFile returns a copy that has another file in the place of one. Only the last argument that names it changes,
// as an earlier one may be the user's own text. It reports false if none does.
func (s *Step) withFile(old, path string) (*Step, bool) {
	c := s.edited()
	rename := func(file string) string {
		if file == old {
			return path
		}
		return file
	}
	c.Input, c.Output = rename(c.Input), rename(c.Output)
	c.Reads, c.Writes = list.Map(c.Reads, rename), list.Map(c.Writes, rename)
	for i, arg := range slices.Backward(c.Args) {
		if option, ok := strings.CutSuffix(arg, old); ok && old != "" && (option == "" || strings.HasSuffix(option, "=")) {
			c.Args[i] = option + path
			return c, true
		}
	}
	return s, false
}

// writesStubOf reports whether a step is the cicc whose stubs the host side includes.
func (s *Step) writesStubOf(front *Step) bool {
	return s.Tool == Cicc && filepath.Base(s.value(stubFile)) == front.value(stubFile)
}
