package gate

import (
	"slices"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/remedy"
	"archc/plugins"
	"archc/plugins/projects"
)

// prebuilt explains a named distribution that was installed, found installed or fetched without being compiled. Its
// fix adds flags to the command, so that has to be one call of an installer.
func (e Evidence) prebuilt() Explanation {
	if e.FromSource || len(e.Steps) != 1 || e.Steps[0].Reinstall == nil {
		return Explanation{}
	}
	s, fromSource := e.Steps[0], []string{"--from-source"}
	fetchesItself := projects.Downloads(s.Named) // its build downloads a wheel
	if s.Makes == plugins.NewFiles && len(s.Named) > 0 && (len(e.Projects) == 0 || fetchesItself) {
		return Explanation{Prebuilt{}, fix.Fix{Command: e.Again(fromSource)}}
	}
	d, isNamed := list.Find(e.Installed, func(d Installed) bool { return AsksFor(s, d.Distribution) })
	fromFolder := slices.ContainsFunc(e.Projects, func(p Project) bool { return p.IsFolder })
	var cause Cause
	switch {
	case s.Makes != plugins.Installs || !isNamed:
		return Explanation{}
	case d.WasThere:
		cause = AlreadyInstalled{d.Name}
	case !fromFolder || fetchesItself:
		cause = Prebuilt{d.Name}
	default:
		return Explanation{}
	}
	if d.IsFromWheel() {
		return Explanation{cause, remedy.Wheel{Name: d.Name, Origin: d.Origin}.Fix(remedy.Wish{On: e.Targets})}
	}
	return Explanation{cause, fix.Fix{Command: e.Again(fromSource, e.toReinstall(s)...)}}
}
