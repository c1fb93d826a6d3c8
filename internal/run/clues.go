package run

import (
	"os"
	"path/filepath"
	"slices"

	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/gate"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/verify"
	"archc/plugins"
)

// collectClues adds what may explain a failure.
func (b *Build) collectClues(e *gate.Evidence, o *outputs, j judgement, others *shelf) {
	e.ForceCUDAOff, e.NeedsCatching = os.Getenv("FORCE_CUDA") == "0", b.memory.NeedsCatching
	for _, d := range o.installed {
		e.Installed = append(e.Installed, gate.Installed{Distribution: d, WasThere: d.Installed.Before(b.start)})
	}
	var inProjects []string
	for _, s := range b.steps {
		for _, path := range s.Local {
			p := gate.Project{Path: path, IsFolder: files.IsDir(path), Recipe: plugins.Recipe(path)}
			for _, f := range plugins.Folders(path) {
				p.Kept = append(p.Kept, list.Filter(f.Kept, func(path string) bool { return !b.isWritten(path) })...)
				inProjects = slices.Concat(inProjects, f.Kept, filesUnder(f.Objects...))
			}
			e.Projects = append(e.Projects, p)
		}
	}
	others.read(list.Filter(inProjects, func(path string) bool { return formOf(path) != noOutput && others.byPath[path] == nil }))

	e.Failing = map[string]gate.Failing{}
	var all []string
	for _, path := range onDisk(list.Filter(j.Files, func(f *verify.File) bool { return !f.OK && !f.IsStandIn })) {
		parts := b.failingParts(j.shelf.of(path).hashes, j, others, path)
		isLoose := slices.ContainsFunc(o.candidates, func(c gate.Candidate) bool { return c.Path == path && c.IsLoose })
		known := gate.Failing{
			IsWritten: b.isNew(path), IsOneImage: isLoose && len(j.shelf.of(path).codes) == 1 && filepath.Ext(path) != ".fatbin",
			StaleParts: list.Filter(parts, func(part string) bool { return !b.isWritten(part) }),
		}
		if b.onlyEmbeds(j.shelf.of(path)) { // what it embeds is new only if this run compiled some
			known.IsOneImage, known.IsWritten = true, slices.ContainsFunc(b.events, func(event record.Event) bool { return event.Loose })
		}
		e.Failing[path] = known
		all = slices.Concat(all, parts, []string{path})
	}
	for _, s := range b.steps {
		if r, ok := plugins.RedoOf(s, list.Distinct(all)); ok && s.Makes != plugins.Nothing {
			e.Redo = append(e.Redo, gate.Redo{Redo: r, Step: s})
		}
	}
}

// onlyEmbeds reports whether all that the shim did not compile of a file is cubins and PTX texts in its data.
func (b *Build) onlyEmbeds(c contents) bool {
	return c.embedded != nil && list.Every(c.hashes, func(hash fatbin.Hash) bool {
		_, isRecorded := b.record(hash)
		return isRecorded || slices.Contains(c.embedded, hash)
	})
}

// failingParts returns the other files that share code with a failing one, and that compiling again would cure.
func (b *Build) failingParts(hashes []fatbin.Hash, j judgement, others *shelf, whole string) []string {
	var sharing []string
	for _, s := range []*shelf{others, j.shelf} {
		for path, c := range s.byPath {
			isPart := len(c.hashes) > 0 && list.Every(c.hashes, func(h fatbin.Hash) bool { return slices.Contains(hashes, h) })
			if isPart && path != whole && (s == others || filepath.Ext(path) == ".a") {
				sharing = append(sharing, path)
			}
		}
	}
	if sharing == nil {
		return nil
	}
	r := verify.Run(verify.Request{Arguments: []verify.Argument{{Paths: sharing}}, Policy: b.setup.Policy, Record: b.lookup, Planned: true, Torch: b.torch()})
	return onDisk(list.Filter(r.Files, gate.NeedsCompiling))
}
