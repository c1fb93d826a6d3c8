package doctor

import (
	"slices"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/ui"
)

// NotLoading returns the problems that keep some extensions from loading beside the PyTorch of a request's Python. It
// reads the rest of the environment only if the loader alone would fail, since a package's Python may make up for that.
func NotLoading(req Request, paths []string) (problems []fix.Problem) {
	e := newExaminer(req)
	e.Targets = req.Policy.Targets
	e.examineEnvironment()
	py := e.startPython()
	suspects := list.Filter(paths, func(path string) bool {
		l := py.withTorch.Open(path)
		return l.Root != nil && areFatal(loadFaults(l, true))
	})
	if e.Torch.Version == "" || len(suspects) == 0 {
		return nil
	}
	e.examinePython(suspects...)
	for _, p := range e.Packages {
		p.LoadFaults = list.Filter(p.LoadFaults, func(f LoadFault) bool {
			// A file that is not installed yet may find its libraries once it is.
			mayFindIt := f.isMissing() && e.fileAt(f.File).Distribution == nil
			return f.Weight == Fatal && slices.Contains(suspects, f.File) && !mayFindIt
		})
	}
	e.findMissingLibraries()
	e.findOrigins()
	for _, p := range e.Packages {
		for _, problem := range e.loadingProblems(p) {
			first := problem.Faults[0]
			problem.Text += ": " + ui.ShortPath(first.Path) + ": " + first.Message
			problems = append(problems, problem.Problem)
		}
	}
	return problems
}
