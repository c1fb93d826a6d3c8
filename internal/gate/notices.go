package gate

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/plugins"
	"archc/plugins/projects"
)

// notices lists what the user should know of a build, though it may run.
func (e Evidence) notices() (all []fix.Problem) {
	for _, f := range e.Folders {
		for _, o := range f.Options {
			if len(o.Listed) > 0 && len(e.missingFrom(o.Listed)) > 0 && len(e.Unserved) == 0 {
				all = append(all, *e.notListed(f, o))
			}
		}
	}
	if len(e.ThroughMirror) > 0 {
		install := fix.Advise("to move them to another machine or user, install them first, " +
			"or give the linker the toolkit's own folder")
		const format = "these look for CUDA's libraries through archc's mirror of the toolkit: %s"
		all = append(all, *cause(LoadsThroughMirror, install, format, text.Few(list.Map(e.ThroughMirror, e.short), 3)))
	}
	if !e.Lack.IsForHere {
		all = append(all, e.lackingLibraries()...)
	}
	return all
}

func (e Evidence) lackingLibraries() []fix.Problem {
	if len(e.Lack.Files) == 0 {
		return nil
	}
	install := fix.Fix{Advice: "install CUDA's libraries where it is to run", Command: e.Lack.Install}
	const format = "%s will not start on this machine, which lacks %s; archc fetches only what it takes to build"
	users := text.Few(list.Map(e.Lack.Files, e.short), 3)
	return []fix.Problem{*cause(LacksLibraries, install, format, users, strings.Join(e.Lack.Libraries, ", "))}
}

func (e Evidence) missingFrom(listed []archdb.Arch) []archdb.Target {
	return list.Filter(e.Targets, func(t archdb.Target) bool {
		return !slices.ContainsFunc(listed, func(a archdb.Arch) bool { return a.Capability == t.Arch.Capability })
	})
}

// notListed names the targets that a project's option lacks, with the command that adds them.
func (e Evidence) notListed(f Folder, o projects.Option) *fix.Problem {
	listed := o.Listed
	if len(listed) == 0 { // the project chose
		listed = list.Map(e.asked(), func(c archdb.Code) archdb.Arch { return c.Arch })
	}
	missing := e.missingFrom(listed)
	listed = slices.Concat(listed, list.Map(missing, func(t archdb.Target) archdb.Arch { return t.Arch.Plain() }))
	slices.SortFunc(listed, archdb.Arch.Compare)
	setting := f.Setting(o.Name, strings.Join(list.Map(slices.Compact(listed), archdb.Arch.Number), ";"))

	add := byRunning(e.running(setting).Then(e.Again(nil)))
	setsItself := func(s plugins.Step) bool { return strings.Contains(strings.Join(s.Args, " "), o.Name) }
	if slices.ContainsFunc(e.Steps, setsItself) {
		add = fix.Advise("give the command %s", text.Quote(setting[1]))
	}
	const format = "%s picks sources or macros by its %s, which lacks %s, " +
		"so it leaves out the code that it has for that"
	return cause(NotListed, add, format, o.Project, o.Name, text.List(missing))
}
