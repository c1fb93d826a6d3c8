package gate

import (
	"cmp"
	"slices"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/remedy"
	"archc/internal/text"
	"archc/plugins"
)

var catching = []string{"--catch-nvcc"}

// redo returns the command that builds the failing files again, with more flags for archc. It is none if no build
// system knows a way, or if that way has just been taken.
func (e Evidence) redo(flags []string) fix.Command {
	untried := list.Filter(e.Redo, func(r Redo) bool { return !r.IsDone })
	if len(untried) == 0 && len(flags) == 0 {
		return fix.Command{}
	}
	var clean fix.Command
	var args []string
	var variable string
	for _, r := range untried {
		clean = clean.Then(remedy.Remove(list.Map(r.Remove, e.short)))
		for _, before := range r.Before {
			clean = clean.Then(fix.Run(list.Map(before, e.short)...))
		}
		if len(r.Args) > 0 && e.endsIn(r.Step) {
			args = r.Args
		} else {
			variable = cmp.Or(variable, r.Env)
		}
	}
	last := e.Steps[len(e.Steps)-1]
	if last.Makes == plugins.Installs && e.endsIn(last) && !slices.ContainsFunc(last.Local, e.isProjectFolder) {
		args = e.toReinstall(last)
	}
	if e.NeedsCatching && !e.CatchNVCC {
		flags = catching
	}
	again := e.Again(flags, args...)
	if variable != "" {
		again = fix.Shell("env " + text.Quote(variable) + " " + again.String())
	}
	return clean.Then(again)
}

// toReinstall returns the flags that an installer's step still lacks, to install again what is there.
func (e Evidence) toReinstall(s plugins.Step) []string {
	return list.Filter(s.Reinstall, func(flag string) bool { return !slices.Contains(e.Command, flag) })
}

// endsIn reports whether an argument after the command would go to a step.
func (e Evidence) endsIn(s plugins.Step) bool {
	return len(e.Command) >= len(s.Args) && slices.Equal(e.Command[len(e.Command)-len(s.Args):], s.Args)
}

func (e Evidence) isProjectFolder(path string) bool {
	return slices.ContainsFunc(e.Projects, func(p Project) bool { return p.Path == path && p.IsFolder })
}
