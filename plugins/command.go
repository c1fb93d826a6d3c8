package plugins

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
)

// command is one call of a program.
type command struct {
	program string   // the bare name; under Python, the name of the module or script
	path    string   // by which the program is started; under Python, the script's, if there is one
	args    []string // after the program
	dir     string
	python  string // the interpreter, if the call starts one
}

// commandOf reads a call, looking through a Python interpreter to the module or script that it runs.
func commandOf(args []string, dir string) command {
	c := command{program: filepath.Base(args[0]), path: args[0], args: args[1:], dir: dir}
	if strings.Contains(c.path, "/") {
		c.path = c.abs(c.path)
	}
	if !python.IsInterpreter(c.program) {
		return c
	}
	c.python = c.path
	c.path = ""
	i := slices.IndexFunc(c.args, func(arg string) bool { return arg == "-m" || arg == "-c" || !isOption(arg) })
	switch {
	case i < 0, c.args[i] == "-c": // neither a script nor a module
	case c.args[i] != "-m": // a script
		c.path = c.abs(c.args[i])
		c.args = c.args[i+1:]
		if filepath.Ext(c.path) == ".py" {
			c.program = filepath.Base(c.path)
		}
	case i+1 < len(c.args): // a module
		c.program = c.args[i+1]
		c.args = c.args[i+2:]
	}
	return c
}

// prefixes are the programs that only run the rest of their line.
var prefixes = []string{"env", "time", "nice", "nohup", "timeout", "exec", "stdbuf"}

// withoutPrefixes drops the assignments and the prefixes that a line starts with, and the prefixes' options.
func withoutPrefixes(args []string) []string {
	inPrefix := false
	for ; len(args) > 0; args = args[1:] {
		word := args[0]
		name, _, assigns := strings.Cut(word, "=")
		switch {
		case slices.Contains(prefixes, filepath.Base(word)):
			inPrefix = true
		case strings.HasPrefix(word, "-C"), strings.HasPrefix(word, "--chdir"):
			return args // env runs the rest in another folder, so the line stays an unknown tool's
		case inPrefix && word == "-u" && len(args) > 1: // env -u NAME
			args = args[1:]
		case assigns && !strings.Contains(name, "/"): // NAME=value
		case inPrefix && strings.IndexAny(word, "-0123456789") == 0: // an option, or a number such as timeout's
		default:
			return args
		}
	}
	return nil
}

func isOption(arg string) bool { return strings.HasPrefix(arg, "-") }

// abs makes a path on the command line absolute. An empty path is the command's folder.
func (c command) abs(path string) string { return files.Join(c.dir, path) }

// has reports whether any of the words is an argument.
func (c command) has(words ...string) bool { return slices.ContainsFunc(c.args, isOneOf(words)) }

// option returns the value of the first of the options on the line: "-C dir", "-Cdir" or "--directory=dir".
func (c command) option(names ...string) string { return list.FirstOr(c.options(names...), "") }

// options returns every value of the options.
func (c command) options(names ...string) []string {
	var values []string
	for i, arg := range c.args {
		for _, name := range names {
			isShort := len(name) == 2
			switch rest, isNamed := strings.CutPrefix(arg, name); {
			case !isNamed:
			case strings.HasPrefix(rest, "="):
				values = append(values, rest[1:])
			case rest == "" && i+1 < len(c.args):
				values = append(values, c.args[i+1])
			case rest != "" && isShort:
				values = append(values, rest)
			}
		}
	}
	return values
}

// operands returns the arguments that are neither options nor the values of the valued options.
func (c command) operands(valued ...string) []string {
	var words []string
	for i := 0; i < len(c.args); i++ {
		if slices.Contains(valued, c.args[i]) {
			i++
		} else if !isOption(c.args[i]) {
			words = append(words, c.args[i])
		}
	}
	return words
}

// verb returns the first operand, and the command without it.
func (c command) verb(valued ...string) (verb string, rest command) {
	for i := 0; i < len(c.args); i++ {
		if slices.Contains(valued, c.args[i]) {
			i++
		} else if !isOption(c.args[i]) {
			verb = c.args[i]
			c.args = slices.Concat(c.args[:i], c.args[i+1:])
			break
		}
	}
	return verb, c
}

// verbAmong is verb for a tool with so many options that valued may lack some. It passes over an operand that follows
// an option, if that is none of the tool's verbs and a later word is one.
func (c command) verbAmong(verbs, valued []string) (verb string, rest command) {
	verb, rest = c.verb(valued...)
	at := slices.Index(c.args, verb)
	if at <= 0 || !isOption(c.args[at-1]) || slices.Contains(verbs, verb) {
		return verb, rest
	}
	if later, after := rest.verbAmong(verbs, valued); slices.Contains(verbs, later) {
		return later, after
	}
	return verb, rest
}

// isOneOf returns a test for whether a word is among the words.
func isOneOf(words []string) func(string) bool {
	return func(word string) bool { return slices.Contains(words, word) }
}
