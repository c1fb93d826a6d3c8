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
func (e Evidence) prebuilt() *fix.Problem {
	if e.FromSource || len(e.Steps) != 1 || len(e.Steps[0].Reinstall) == 0 {
		return nil
	}
	s, fromSource := e.Steps[0], []string{"--from-source"}
	fetchesItself := projects.Downloads(s.Named) // its build downloads a wheel
	isFetched := len(e.Projects) == 0 || fetchesItself
	if s.Makes == plugins.NewFiles && len(s.Named) > 0 && isFetched {
		return cause(Prebuilt, byRunning(e.Again(fromSource)), "it is a prebuilt wheel")
	}
	d, isNamed := list.Find(e.Installed, func(d Installed) bool { return AsksFor(s, d.Distribution) })
	if s.Makes != plugins.Installs || !isNamed {
		return nil
	}
	build := byRunning(e.Again(fromSource, e.toReinstall(s)...))
	if d.IsFromWheel() {
		build = remedy.Wheel{Name: d.Name, Origin: d.Origin}.Fix(remedy.Wanted{On: e.Targets})
	}
	switch isFromFolder := slices.ContainsFunc(e.Projects, func(p Project) bool { return p.IsFolder }); {
	case d.WasThere:
		return cause(AlreadyInstalled, build, "%s was installed already, so nothing was built", d.Name)
	case !isFromFolder, fetchesItself:
		return cause(Prebuilt, build, "%s came as a prebuilt wheel", d.Name)
	}
	return nil
}
