package plugins

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var shells = []string{"sh", "bash", "dash", "zsh"}

// shellScript returns the script of `sh -c SCRIPT`.
func shellScript(args []string) (source string, isScript bool) {
	if len(args) == 0 || !slices.Contains(shells, filepath.Base(args[0])) {
		return "", false
	}
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case strings.HasPrefix(arg, "--"):
		case isOption(arg), strings.HasPrefix(arg, "+"):
			isScript = isScript || strings.Contains(arg, "c")
			i += strings.Count(strings.ToLower(arg), "o") // each o takes a value, as in -euo pipefail
		default:
			return arg, isScript
		}
	}
	return "", false
}

// script follows a shell script as far as it can be known without running it.
type script struct {
	shell shell
	steps []Step
	calls []call
}

// call is a simple command of the script that is one step, so that FromSource can add arguments to it.
type call struct {
	noBinary []string // the step's NoBinary
	end      uint     // the offset at which the command ends
}

// readScript finds the steps of a script's simple commands. Whatever else it meets is a step of an unknown tool.
func readScript(source, dir string) *script {
	s := &script{shell: shell{dir: dir, variables: map[string]shellValue{}}}
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if stmt != nil {
			s.read(stmt)
		}
		if err != nil {
			s.addUnknown(source)
			break
		}
	}
	return s
}

// addUnknown adds a part of the script as a step of an unknown tool.
func (s *script) addUnknown(source string) {
	s.steps = append(s.steps, Step{Args: []string{source}, Dir: s.shell.dir})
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
			s.readInSubshell(cmd.Stmts)
		case *syntax.TimeClause:
			if cmd.Stmt != nil {
				s.read(cmd.Stmt)
			}
		default: // a loop, a condition or a function: only running the script shows what it runs
			s.addUnknown(sourceOf(stmt))
			s.shell.forgetChangesIn(stmt)
		}
	}
}

// readInSubshell reads commands whose changes to the folder and the variables end with them.
func (s *script) readInSubshell(stmts []*syntax.Stmt) {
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
			s.readInSubshell(inner.Stmts)
		case *syntax.ProcSubst:
			s.readInSubshell(inner.Stmts)
		default:
			return true
		}
		return false
	})
	for i := first; i < len(s.steps); i++ {
		s.steps[i].MayBeIdle = true
	}
}

// harmless are the commands of a script that make no device code, and so are no steps.
var harmless = []string{"mkdir", "rm", "echo", "printf", "set", "true", ":", "tee", "tail", "touch", "nproc", "pwd"}

// readCall reads a simple command.
func (s *script) readCall(cmd *syntax.CallExpr) {
	args, unknown := s.shell.expandAll(cmd.Args)
	switch {
	case len(cmd.Args) == 0:
		s.shell.assign(cmd.Assigns)
	case len(args) == 0, slices.Contains(harmless, args[0]):
	case args[0] == "cd" && len(args) == 2 && args[1] != "-" && len(unknown) == 0:
		s.shell.changeDir(args[1])
	case changesDir(args[0]):
		s.shell.isLost = true
	default:
		for _, step := range readSteps(args, s.shell.dir) {
			if s.shell.isLost || dependsOn(step, unknown) { // the step's paths cannot be trusted
				step = Step{Args: args, Dir: s.shell.dir, Elsewhere: step.Elsewhere, MayBeIdle: step.Makes == Nothing}
			}
			s.steps = append(s.steps, step)
			if slices.Equal(step.Args, withoutPrefixes(args)) { // not a step from inside another `sh -c`
				s.calls = append(s.calls, call{noBinary: step.NoBinary, end: cmd.End().Offset()})
			}
		}
	}
}

// dependsOn reports whether a word of unknown value went into a step's program or one of its paths. Such a word stays
// as it was written, so it shows by its $, ` or bracket. It does no harm as a number of jobs or a -D.
func dependsOn(step Step, unknown []string) bool {
	if len(unknown) == 0 {
		return false
	}
	paths := append([]string{step.Args[0], step.Folder, step.Source, step.Site, step.Python}, step.New...)
	isCleanedAway := strings.Contains(strings.Join(unknown, " "), "/..") // cleaning $X/.. leaves no sign of $X
	return isCleanedAway || strings.ContainsAny(strings.Join(paths, ""), "$`{(")
}
