package plugins

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// harmless are the commands of a script that make no device code, and so are no steps.
var harmless = []string{"mkdir", "rm", "echo", "printf", "set", "true", ":", "tee", "tail", "touch", "nproc", "pwd"}

// script follows a shell script as far as it can be known without running it.
type script struct {
	shell shell
	steps []Step
	calls []call
}

// call is a step that is one simple command of the script, with the offset of that command's end.
type call struct {
	Step
	end uint
}

// readScript finds the steps of a script's simple commands. Whatever else it meets is a step of an unknown tool.
func readScript(source, dir string) *script {
	s := &script{shell: shell{dir: dir, variables: map[string]value{}}}
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if stmt != nil {
			s.read(stmt)
		}
		if err != nil {
			s.addUnknown([]string{source})
			break
		}
	}
	return s
}

func (s *script) addUnknown(args []string) {
	s.steps = append(s.steps, Step{Args: args, Dir: s.shell.dir})
}

func sourceOf(node syntax.Node) string {
	var b strings.Builder
	_ = syntax.NewPrinter().Print(&b, node) // it cannot fail on what was just parsed
	return b.String()
}

func (s *script) read(stmts ...*syntax.Stmt) {
	for _, stmt := range stmts {
		switch cmd := stmt.Cmd.(type) {
		case nil: // only a redirection
		case *syntax.CallExpr:
			s.readSubstitutions(stmt)
			s.readCall(cmd)
		case *syntax.DeclClause: // export and its like
			s.readSubstitutions(stmt)
			s.shell.assign(cmd.Args)
		case *syntax.BinaryCmd:
			s.read(cmd.X, cmd.Y)
		case *syntax.Block:
			s.read(cmd.Stmts...)
		case *syntax.Subshell:
			s.readApart(cmd.Stmts)
		case *syntax.TimeClause:
			if cmd.Stmt != nil {
				s.read(cmd.Stmt)
			}
		default: // a loop, a condition or a function: what runs is decided only then
			s.addUnknown([]string{sourceOf(stmt)})
			s.shell.forgetChangesIn(stmt)
		}
	}
}

// readApart reads commands whose changes to the folder and the variables end with them.
func (s *script) readApart(stmts []*syntax.Stmt) {
	outer := s.shell
	s.shell.variables = maps.Clone(outer.variables)
	s.read(stmts...)
	s.shell = outer
}

// readSubstitutions reads the commands in $(...), which most often only look something up.
func (s *script) readSubstitutions(stmt *syntax.Stmt) {
	first := len(s.steps)
	syntax.Walk(stmt, func(node syntax.Node) bool {
		switch inner := node.(type) {
		case *syntax.CmdSubst:
			s.readApart(inner.Stmts)
		case *syntax.ProcSubst:
			s.readApart(inner.Stmts)
		default:
			return true
		}
		return false
	})
	for i := first; i < len(s.steps); i++ {
		s.steps[i].MayBeIdle = true
	}
}

func (s *script) readCall(command *syntax.CallExpr) {
	if len(command.Args) == 0 {
		s.shell.assign(command.Assigns)
		return
	}
	var args, unread []string
	for _, word := range command.Args {
		fields, ok := s.shell.expand(word)
		if !ok {
			fields = []string{sourceOf(word)}
			unread = append(unread, fields[0])
		}
		args = append(args, fields...)
	}
	switch {
	case len(args) == 0 || slices.Contains(harmless, args[0]):
	case args[0] == "cd" && len(args) == 2 && args[1] != "-" && unread == nil:
		s.shell.changeDir(args[1])
	case changesDir(args[0]):
		s.shell.isLost = true
	default:
		for _, step := range readCommand(args, s.shell.dir) {
			if s.shell.isLost || dependsOn(step, unread) {
				step = Step{Args: args, Dir: s.shell.dir, Elsewhere: step.Elsewhere, MayBeIdle: step.Makes == Nothing}
			}
			s.steps = append(s.steps, step)
			if slices.Equal(step.Args, withoutPrefixes(args)) {
				s.calls = append(s.calls, call{step, command.End().Offset()})
			}
		}
	}
}

// dependsOn reports whether a word whose value is not known went into the program or one of a step's paths. Such a
// word stands as it was written, so it shows by its $, ` or bracket. It does no harm as a number of jobs or a -D.
func dependsOn(step Step, unread []string) bool {
	if unread == nil {
		return false
	}
	paths := slices.Concat([]string{step.Args[0], step.Folder, step.Source, step.Site, step.Python}, step.New)
	hidden := slices.ContainsFunc(unread, func(word string) bool { return strings.Contains(word, "/..") }) // by cleaning the path
	return hidden || strings.ContainsAny(strings.Join(paths, ""), "$`{(")
}
