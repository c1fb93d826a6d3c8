package plugins

import (
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// Command is one call of a program.
type Command struct {
	Program string   // its bare name; for Python, that of the module or script
	Path    string   // by which it is started
	Args    []string // after the program
	Dir     string
	Python  string // the interpreter, if that is what was started
}

// Abs makes a path on the command line absolute. An empty one is the command's folder.
func (c Command) Abs(path string) string { return files.Join(c.Dir, path) }

// Has reports whether any of the words is an argument.
func (c Command) Has(words ...string) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool { return slices.Contains(words, arg) })
}

// Option returns the value of the first of the options on the line: "-C dir", "-Cdir" or "--directory=dir".
func (c Command) Option(names ...string) string { return list.FirstOr(c.Options(names...), "") }

// Options is Option for those that may be given several times.
func (c Command) Options(names ...string) []string {
	var values []string
	for i, arg := range c.Args {
		for _, name := range names {
			isShort := len(name) == 2
			if value, ok := strings.CutPrefix(arg, name+"="); ok {
				values = append(values, value)
			} else if arg == name && i+1 < len(c.Args) {
				values = append(values, c.Args[i+1])
			} else if isShort && len(arg) > 2 && strings.HasPrefix(arg, name) {
				values = append(values, arg[2:])
			}
		}
	}
	return values
}

// Operands returns the arguments that are neither options nor the values of the options named.
func (c Command) Operands(valued ...string) []string {
	var words []string
	for i := 0; i < len(c.Args); i++ {
		if slices.Contains(valued, c.Args[i]) {
			i++
		} else if !strings.HasPrefix(c.Args[i], "-") {
			words = append(words, c.Args[i])
		}
	}
	return words
}

// Verb returns the first operand, and the command without it.
func (c Command) Verb(valued ...string) (verb string, rest Command) {
	for i := 0; i < len(c.Args); i++ {
		if slices.Contains(valued, c.Args[i]) {
			i++
		} else if !strings.HasPrefix(c.Args[i], "-") {
			verb, c.Args = c.Args[i], slices.Concat(c.Args[:i], c.Args[i+1:])
			break
		}
	}
	return verb, c
}
