package project

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"archc/archdb/files"
	"archc/archdb/text"
	"archc/plugins/python"
)

// Tool is the kind of program that a step runs.
type Tool string

// The tools.
const (
	Pip       Tool = "pip"
	UV        Tool = "uv"
	SetupPy   Tool = "setup.py"
	Builder   Tool = "build" // python -m build
	Script    Tool = "python"
	CMake     Tool = "cmake"
	Ninja     Tool = "ninja"
	Meson     Tool = "meson"
	Make      Tool = "make"
	Elsewhere Tool = "elsewhere" // it builds in another environment, which archc's variables do not reach
	Other     Tool = "other"
)

// Step is one program that a command runs, and where its results will be.
type Step struct {
	Tool     Tool
	Args     []string // the program first
	Dir      string
	NoOutput bool     // it only configures or cleans
	Folder   string   // its build folder, all of which is its output
	Source   string   // the project that it configures
	New      []string // folders in which its output is whatever is new
	Installs bool     // into Site, or else into Python's environment
	Site     string
	Python   string
	Isolated bool     // it builds with packages of its own, not Python's
	Named    []string // the distributions that it names
	Local    []string // the projects' folders, archives and scripts that it names
}

// Steps reads a command, looking inside `sh -c` and through prefixes such as env and time.
func Steps(args []string, dir string) []Step {
	args = withoutPrefixes(args)
	if len(args) == 0 {
		return nil
	}
	s := Step{Tool: Other, Args: args, Dir: dir}
	switch program := filepath.Base(args[0]); {
	case slices.Contains([]string{"sh", "bash", "dash", "zsh"}, program):
		if i := slices.IndexFunc(args, func(a string) bool { return shellCommandFlag().MatchString(a) }); i > 0 && i+1 < len(args) {
			return shellSteps(args[i+1], dir)
		}
	case slices.Contains([]string{"sudo", "doas", "su", "docker", "podman", "apptainer", "singularity", "cibuildwheel", "ssh", "tox", "bazel", "conda-build", "rattler-build"}, program):
		s.Tool = Elsewhere
	case program == "configure" || program == "autoreconf":
		s.NoOutput = true
	case python.IsInterpreter(program):
		s.readPython()
	case strings.TrimRight(program, "0123456789.") == "pip":
		s.Python, _ = python.OfScript(s.program())
		s.readPip(Pip, args[1:])
	case program == "uv":
		s.readUV(args[1:])
	default:
		s.readNative(program, args[1:])
	}
	return []Step{s}
}

var shellCommandFlag = text.Pattern(`^-[a-z]*c[a-z]*$`)

func withoutPrefixes(args []string) []string {
	inPrefix := false
	for ; len(args) > 0; args = args[1:] {
		word := args[0]
		name, _, assigns := strings.Cut(word, "=")
		switch {
		case slices.Contains([]string{"env", "time", "nice", "nohup", "timeout", "exec", "stdbuf"}, filepath.Base(word)):
			inPrefix = true
		case inPrefix && word == "-u" && len(args) > 1:
			args = args[1:]
		case assigns && !strings.Contains(name, "/"), inPrefix && strings.IndexAny(word, "-0123456789") == 0:
		default:
			return args
		}
	}
	return nil
}

// shellSteps reads the simple commands of a script. Whatever else it meets is a step of an unknown tool.
func shellSteps(script, dir string) []Step {
	var steps []Step
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", " ")) {
		for rest, redirected := []rune(line), false; len(rest) > 0; {
			parser := shellwords.Parser{ParseEnv: true}
			words, err := parser.Parse(string(rest))
			switch {
			case err != nil:
				return append(steps, Step{Tool: Other, Args: []string{line}, Dir: dir})
			case len(words) == 0 || redirected || strings.HasPrefix(words[0], "#"):
			case words[0] == "cd" && len(words) == 2:
				dir = Step{Dir: dir}.abs(words[1])
			case !slices.Contains([]string{"mkdir", "rm", "echo", "set", "export", "true", "tee", "tail", "touch"}, words[0]):
				steps = append(steps, Steps(words, dir)...)
			}
			if parser.Position < 0 || parser.Position >= len(rest) {
				break
			}
			operator := rest[parser.Position]
			redirected = operator == '>' || operator == '<' || redirected && len(words) == 0
			rest = rest[parser.Position+1:]
			redirected = redirected || operator >= '0' && operator <= '9'
		}
	}
	return steps
}

func (s Step) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.Dir, path)
}

func (s Step) program() string {
	if strings.Contains(s.Args[0], "/") {
		return s.abs(s.Args[0])
	}
	return s.Args[0]
}

// option returns the value of the first of the options on the line: "-C dir", "-Cdir" or "--directory=dir".
func option(args []string, names ...string) string {
	for i, arg := range args {
		for _, name := range names {
			if arg == name && i+1 < len(args) {
				return args[i+1]
			}
			if value, ok := strings.CutPrefix(arg, name+"="); ok {
				return value
			}
			if len(name) == 2 && len(arg) > 2 && strings.HasPrefix(arg, name) {
				return arg[2:]
			}
		}
	}
	return ""
}

// operands returns the words that are neither options nor the values of the named ones.
func operands(args []string, valued ...string) []string {
	var words []string
	for i := 0; i < len(args); i++ {
		if slices.Contains(valued, args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			words = append(words, args[i])
		}
	}
	return words
}

func hasAny(args []string, words ...string) bool {
	return slices.ContainsFunc(args, func(a string) bool { return slices.Contains(words, a) })
}

func (s *Step) readNative(program string, args []string) {
	onlyCleans := func(goals []string) bool {
		goals = slices.DeleteFunc(goals, func(g string) bool { return strings.Contains(g, "=") || strings.Trim(g, "0123456789") == "" })
		return len(goals) > 0 && !slices.ContainsFunc(goals, func(g string) bool { return !strings.HasSuffix(g, "clean") })
	}
	switch program {
	case "cmake":
		s.Tool = CMake
		folder := option(args, "--build", "--install")
		switch {
		case hasAny(args, "--workflow", "-P", "-E") || strings.HasPrefix(folder, "--preset"):
			s.Tool = Other
		case folder != "":
			s.Folder, s.NoOutput = s.abs(folder), option(args, "--target", "-t") == "clean"
		default:
			s.Folder, s.NoOutput = s.abs(option(args, "-B")), true
			last := append([]string{""}, operands(args, "-S", "-B", "-G", "-D", "--toolchain", "--preset")...)
			if s.Source = s.abs(cmp.Or(option(args, "-S"), last[len(last)-1])); files.Exists(filepath.Join(s.Source, "CMakeCache.txt")) && len(last) > 1 {
				s.Folder = s.Source
			}
		}
	case "meson":
		s.Tool, s.Folder = Meson, s.abs(option(args, "-C"))
		if s.NoOutput = !hasAny(args, "compile", "install", "test") || hasAny(args, "--clean"); s.NoOutput && len(operands(args)) > 1 {
			s.Folder = s.abs(operands(args)[1])
		}
	case "ninja", "make", "gmake":
		if s.Tool = Make; program == "ninja" {
			s.Tool = Ninja
		}
		s.Folder = s.abs(option(args, "-C", "--directory"))
		s.NoOutput = onlyCleans(operands(args, "-C", "--directory", "-f")) || hasAny(args, "-n", "-t", "--dry-run")
	}
}

func (s *Step) readPython() {
	args := s.Args[1:]
	s.Tool, s.Python = Script, s.program()
	first := slices.IndexFunc(args, func(a string) bool { return a == "-m" || a == "-c" || !strings.HasPrefix(a, "-") })
	if first < 0 || args[first] == "-c" {
		return
	}
	if args = args[first:]; args[0] != "-m" {
		s.Local = []string{s.abs(args[0])}
	}
	switch what := strings.Join(args[:min(2, len(args))], " "); {
	case what == "-m pip":
		s.readPip(Pip, args[2:])
	case what == "-m uv":
		s.readUV(args[2:])
	case what == "-m cibuildwheel":
		s.Tool = Elsewhere
	case what == "-m build":
		s.readBuilder(Builder, args[2:])
	case filepath.Base(args[0]) == "setup.py":
		s.Tool, s.Local = SetupPy, []string{filepath.Dir(s.abs(args[0]))}
		s.Installs = hasAny(args, "install", "develop")
		switch {
		case hasAny(args, "bdist_wheel", "bdist_egg"):
			s.New = []string{s.abs(cmp.Or(option(args, "-d", "--dist-dir"), "dist"))}
		case hasAny(args, "build", "build_ext") && !s.Installs:
			s.Folder = s.Dir
		default:
			s.NoOutput = !s.Installs
		}
	}
}
