package run

import (
	"os"
	"path/filepath"
	"slices"

	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/cmd/archc/internal/gate"
	"archc/cmd/archc/internal/rebuild"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/record"
	"archc/plugins"
	"archc/plugins/build"
	"archc/plugins/home"
	"archc/plugins/project"
	"archc/plugins/scan"
)

// collect gathers the evidence for the gate, and the record's entries for what was judged.
func (b *Build) collect() (gate.Evidence, []record.Entry, error) {
	named, err := b.namedOutputs()
	if err != nil {
		return gate.Evidence{}, nil, err
	}
	o := b.findOutputs()
	e := gate.Evidence{
		Invocation: b.Invocation, Targets: b.setup.Policy.Targets, Steps: b.steps, Events: b.events,
		MadeAny: len(o.files[product])+len(o.files[object]) > 0, Configured: len(o.configured) > 0,
	}
	var entries []record.Entry
	for _, paths := range o.files {
		e.Verdicts, entries = b.survey(named, paths, o.installed)
		e.HoldsCode = len(named) > 0 || gate.HoldsCode(e.Verdicts, o.installed, b.events)
		if e.HoldsCode {
			break
		}
	}
	if !e.HoldsCode {
		e.Verdicts, _ = b.survey(nil, nil, nil)
	}
	if !e.Verdicts.OK {
		b.collectClues(&e, o)
	}
	return e, entries, nil
}

// namedOutputs expands what --verify names. The shell could not, as the build had yet to make the files.
func (b *Build) namedOutputs() ([]string, error) {
	var paths []string
	for _, pattern := range b.Verify {
		matches, _ := filepath.Glob(pattern)
		if matches == nil || files.Exists(pattern) {
			matches = []string{pattern}
		}
		paths = append(paths, matches...)
	}
	for _, path := range paths {
		if err := scan.Check(path); err != nil {
			return nil, fix.Advise("name a file or folder that the build makes").Errorf("cannot verify what --verify names: %s", text.Printable(err.Error()))
		}
	}
	return text.Map(paths, files.Real), nil
}

// collectClues adds what may explain a failure.
func (b *Build) collectClues(e *gate.Evidence, o *outputs) {
	e.ForceCUDAOff = os.Getenv("FORCE_CUDA") == "0"
	for _, f := range plugins.Folders(slices.Concat(b.folders(), o.configured)...) {
		_, usesShim := home.Of(f.Compiler)
		e.Folders = append(e.Folders, gate.Folder{Folder: f, UsesShim: usesShim})
	}
	for _, d := range o.installed {
		e.Installed = append(e.Installed, gate.Installed{Distribution: d, WasThere: d.Installed.Before(b.start), Rebuild: rebuild.Find(build.Product{Distribution: d})})
	}
	objects, inQuestion := o.files[object], onDisk(e.Verdicts.Files)
	for _, s := range b.steps {
		for _, path := range s.Local {
			p := gate.Project{Path: path, IsFolder: files.IsDir(path), Recipe: project.Recipe(path)}
			for _, f := range plugins.Folders(path) {
				p.Kept = append(p.Kept, f.Kept...)
				objects = slices.Concat(objects, filesUnder(f.Objects...))
			}
			e.Projects, inQuestion = append(e.Projects, p), append(inQuestion, p.Kept...)
		}
	}
	e.Written = map[string]bool{}
	for _, path := range inQuestion {
		e.Written[path] = b.isNew(path)
	}
	if e.HoldsCode {
		e.StaleObjects = b.staleAmong(objects)
	}
}

// staleAmong returns the objects from before this run that compiling again would cure.
func (b *Build) staleAmong(paths []string) []string {
	old := list.Filter(paths, func(path string) bool { return !b.isNew(path) && stageOf(path) == object })
	r := survey.Run(survey.Request{Arguments: []survey.Argument{{Paths: old}}, Policy: b.setup.Policy, Record: b.lookup, Planned: true, Torch: b.torch()})
	return onDisk(list.Filter(r.Files, gate.NeedsCompiling))
}

func onDisk(judged []*survey.File) []string {
	return list.Distinct(text.Map(judged, func(f *survey.File) string { return f.Location.Path }))
}
