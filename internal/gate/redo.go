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

// redo returns the command that builds the failing files again, with more flags for archc. It is none if no build
// system knows a way, or if that way has just been taken.
func (e Evidence) redo(flags []string) (command fix.Command, followsPolicy bool) {
	var args []string
	var env string
	isNews := flags != nil
	for _, r := range e.Redo {
		followsPolicy = followsPolicy || r.FollowsPolicy
		if r.IsDone {
			continue
		}
		isNews = true
		command = command.Then(remedy.Remove(list.Map(r.Remove, e.short)))
		for _, before := range r.Before {
			command = command.Then(fix.Run(list.Map(before, e.short)...))
		}
		if r.Args != nil && e.endsIn(r.Step) {
			args = r.Args
		} else {
			env = cmp.Or(env, r.Env)
		}
	}
	if !isNews {
		return fix.Command{}, followsPolicy
	}
	if last := e.Steps[len(e.Steps)-1]; last.Makes == plugins.Installs && e.endsIn(last) && !slices.ContainsFunc(last.Local, e.isProjectFolder) {
		args = e.toReinstall(last)
	}
	if e.NeedsCatching && !e.CatchNVCC {
		flags = catching
	}
	again := e.Again(flags, args...)
	if env != "" {
		again = fix.Shell("env " + text.Quote(env) + " " + again.String())
	}
	return command.Then(again), followsPolicy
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
