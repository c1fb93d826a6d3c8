// Package fix holds what to do about a problem as a value, and lets errors carry one.
package fix

import (
	"fmt"

	"archc/internal/text"
)

// Fix is what to do about a problem. The zero value is none.
type Fix struct {
	Advice  string       // in words
	Command Command      // a line to paste into a shell
	Rule    fmt.Stringer // a policy.Rule to paste into archc.toml

	// Rebuilds says that the fix is to build the file in question again. A verdict does not know how a file was built,
	// so it leaves the command to a caller that does.
	Rebuilds bool
}

// Advise returns a fix that is only words.
func Advise(format string, args ...any) Fix { return Fix{Advice: fmt.Sprintf(format, args...)} }

// Rebuild returns a fix that is to build a file again, with no command yet.
func Rebuild(advice string) Fix { return Fix{Advice: advice, Rebuilds: true} }

// IsZero reports whether there is no fix.
func (f Fix) IsZero() bool { return f.Advice == "" && f.Command.IsZero() && f.Rule == nil }

// String writes the advice, then the command, then the rule on lines of its own.
func (f Fix) String() string {
	s := f.Advice
	if s != "" && !f.Command.IsZero() {
		s += ": "
	}
	s += f.Command.String()
	if f.Rule != nil {
		s += ":\n" + f.Rule.String()
	}
	return s
}

// Command is a line for a POSIX shell. The zero value is none.
type Command struct{ line string }

// Run returns the command that runs a program, with each argument quoted as needed.
func Run(args ...string) Command { return Command{line: text.Command(args...)} }

// Shell returns a line that needs the shell's own syntax. The caller quotes whatever came from the user.
func Shell(line string) Command { return Command{line: line} }

// Then returns a command that runs next if c succeeds.
func (c Command) Then(next Command) Command {
	if next.IsZero() {
		return c
	}
	if c.line != "" {
		next.line = c.line + " && " + next.line
	}
	return next
}

// IsZero reports whether there is no command.
func (c Command) IsZero() bool { return c == Command{} }

func (c Command) String() string { return c.line }
