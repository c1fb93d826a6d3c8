package plugins

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/python"
	"archc/internal/text"
)

// Steps reads a command, looking inside `sh -c` and through prefixes such as env and time. What it does not
// understand is a step of an unknown tool, so there is always at least one.
func Steps(args []string, dir string) []Step {
	if steps := readCommand(args, dir); steps != nil {
		return steps
	}
	return []Step{{Args: args, Dir: dir}}
}

// FromSource returns a command whose steps have their NoBinary arguments, also inside `sh -c`.
func FromSource(args []string, dir string) []string {
	bare := withoutPrefixes(args)
	if len(bare) == 0 {
		return args
	}
	source, isScript := shellScript(bare)
	if !isScript {
		return slices.Concat(args, Steps(args, dir)[0].NoBinary)
	}
	edited := source
	for _, c := range slices.Backward(readScript(source, dir).calls) { // in the order of their ends
		if len(c.NoBinary) > 0 {
			edited = edited[:c.end] + " " + text.Command(c.NoBinary...) + edited[c.end:]
		}
	}
	args = slices.Clone(args)
	args[slices.Index(args, source)] = edited
	return args
}

// elsewhere are the programs that run a build in an environment of their own.
var elsewhere = []string{"sudo", "doas", "su", "docker", "podman", "apptainer", "singularity", "cibuildwheel", "ssh", "tox", "bazel", "conda-build", "rattler-build"}

func readCommand(args []string, dir string) []Step {
	args = withoutPrefixes(args)
	if len(args) == 0 {
		return nil
	}
	if script, ok := shellScript(args); ok {
		return readScript(script, dir).steps
	}
	c := commandOf(args, dir)
	step, ok := recognise(c)
	if !ok {
		step.Elsewhere = slices.Contains(elsewhere, c.Program)
		if c.Python != "" && c.Path != "" {
			step.Local = []string{c.Path}
		}
	}
	step.Args, step.Dir, step.Python = args, dir, cmp.Or(step.Python, c.Python)
	return []Step{step}
}

// commandOf looks through a Python interpreter to the module or script that it runs.
func commandOf(args []string, dir string) Command {
	c := Command{Program: filepath.Base(args[0]), Path: args[0], Args: args[1:], Dir: dir}
	if strings.Contains(c.Path, "/") {
		c.Path = c.Abs(c.Path)
	}
	if !python.IsInterpreter(c.Program) {
		return c
	}
	c.Python, c.Path = c.Path, ""
	i := slices.IndexFunc(c.Args, func(arg string) bool { return arg == "-m" || arg == "-c" || !strings.HasPrefix(arg, "-") })
	switch {
	case i < 0 || c.Args[i] == "-c":
	case c.Args[i] != "-m":
		c.Path, c.Args = c.Abs(c.Args[i]), c.Args[i+1:]
		if filepath.Ext(c.Path) == ".py" {
			c.Program = filepath.Base(c.Path)
		}
	case i+1 < len(c.Args):
		c.Program, c.Args = c.Args[i+1], c.Args[i+2:]
	}
	return c
}

var prefixes = []string{"env", "time", "nice", "nohup", "timeout", "exec", "stdbuf"}

// withoutPrefixes drops the assignments and programs that only run the rest of the line, with their options.
func withoutPrefixes(args []string) []string {
	inPrefix := false
	for ; len(args) > 0; args = args[1:] {
		word := args[0]
		name, _, assigns := strings.Cut(word, "=")
		switch {
		case slices.Contains(prefixes, filepath.Base(word)):
			inPrefix = true
		case strings.HasPrefix(word, "-C") || strings.HasPrefix(word, "--chdir"): // env's, after which the folder is another
			return args
		case inPrefix && word == "-u" && len(args) > 1:
			args = args[1:]
		case assigns && !strings.Contains(name, "/"):
		case inPrefix && strings.IndexAny(word, "-0123456789") == 0:
		default:
			return args
		}
	}
	return nil
}

// shellScript returns the script of `sh -c SCRIPT`.
func shellScript(args []string) (string, bool) {
	if !slices.Contains([]string{"sh", "bash", "dash", "zsh"}, filepath.Base(args[0])) {
		return "", false
	}
	hasScript := false
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
			hasScript = hasScript || strings.Contains(arg, "c")
			i += strings.Count(strings.ToLower(arg), "o") // as in -euo pipefail
		default:
			return arg, hasScript
		}
	}
	return "", false
}
