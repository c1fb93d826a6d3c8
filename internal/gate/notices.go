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
func (e Evidence) notices() []Explanation {
	var all []Explanation
	for _, f := range e.Folders {
		for _, o := range f.Options {
			if o.Listed != nil && e.missingFrom(o.Listed) != nil && e.Unserved == nil {
				all = append(all, e.notListed(f, o))
			}
		}
	}
	if e.ThroughMirror != nil {
		remedy := fix.Advise("to move them to another machine or user, install them first, or give the linker the toolkit's own folder")
		all = append(all, Explanation{LoadsThroughMirror{list.Map(e.ThroughMirror, e.short)}, remedy})
	}
	return all
}

func (e Evidence) missingFrom(listed []archdb.Arch) []archdb.Target {
	return list.Filter(e.Targets, func(t archdb.Target) bool {
		return !slices.ContainsFunc(listed, func(a archdb.Arch) bool { return a.Capability == t.Arch.Capability })
	})
}

// notListed names the targets that a project's option lacks, with the command that adds them.
func (e Evidence) notListed(f Folder, o projects.Option) Explanation {
	listed := slices.Clone(o.Listed)
	if listed == nil { // the project chose
		for _, code := range e.asked() {
			listed = append(listed, code.Arch)
		}
	}
	missing := e.missingFrom(listed)
	for _, t := range missing {
		listed = append(listed, t.Arch.Plain())
	}
	numbers := list.Map(slices.Compact(slices.SortedFunc(slices.Values(listed), archdb.Arch.Compare)), archdb.Arch.Number)
	setting := f.Setting(o.Name, strings.Join(numbers, ";"))
	command := e.running(setting).Then(e.Again(nil))
	if slices.ContainsFunc(e.Steps, func(s plugins.Step) bool { return strings.Contains(strings.Join(s.Args, " "), o.Name) }) {
		return Explanation{NotListed{o.Project, o.Name, missing}, fix.Advise("give the command %s", text.Quote(setting[1]))}
	}
	return Explanation{NotListed{o.Project, o.Name, missing}, fix.Fix{Command: command}}
}
