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

// withClues adds to the evidence what may explain a failure.
func (b *Build) withClues(e gate.Evidence, o *outputs, inv *inventory, j judgement) gate.Evidence {
	e.ForceCUDAOff = os.Getenv("FORCE_CUDA") == "0"
	e.NeedsCatching = b.memory.NeedsCatching
	for _, d := range o.installed {
		e.Installed = append(e.Installed, gate.Installed{Distribution: d, WasThere: d.Installed.Before(b.start)})
	}
	for _, s := range b.steps {
		for _, path := range s.Local {
			e.Projects = append(e.Projects, b.readProject(path, inv))
		}
	}
	e.Failing = map[string]gate.Failing{}
	var toRedo []string
	for _, path := range onDisk(list.Filter(j.report.Files, func(f *verify.File) bool { return !f.OK })) {
		parts := inv.failingParts(path, j)
		e.Failing[path] = b.describeFailing(path, parts, o, inv)
		toRedo = slices.Concat(toRedo, parts, []string{path})
	}
	for _, s := range b.steps {
		if r, knowsHow := plugins.RedoOf(s, list.Distinct(toRedo)); knowsHow && s.Makes != plugins.Nothing {
			e.Redo = append(e.Redo, gate.Redo{Redo: r, Step: s})
		}
	}
	return e
}

// readProject describes a local project, and adds what its builds have left there to the inventory.
func (b *Build) readProject(path string, inv *inventory) gate.Project {
	p := gate.Project{Path: path, IsFolder: files.IsDir(path), Recipe: plugins.Recipe(path)}
	for _, f := range plugins.Folders(path) {
		p.Kept = append(p.Kept, list.Filter(f.Kept, b.isFromBefore)...)
		left := slices.Concat(f.Kept, filesUnder(f.Objects...))
		inv.read(list.Filter(left, func(path string) bool { return formOf(path) != noOutput }), false)
	}
	return p
}

func (b *Build) describeFailing(path string, parts []string, o *outputs, inv *inventory) gate.Failing {
	held := inv.contentsOf(path)
	known := gate.Failing{IsWritten: b.isNew(path), StaleParts: list.Filter(parts, b.isFromBefore)}
	if held.onlyEmbeds(inv.made.Record) { // what it embeds is new only if this run compiled some
		known.IsOneImage = true
		known.IsWritten = slices.ContainsFunc(b.events, func(event record.Event) bool { return event.Loose })
		return known
	}
	isLoose := slices.ContainsFunc(o.candidates, func(c gate.Candidate) bool { return c.Path == path && c.IsLoose })
	known.IsOneImage = isLoose && len(held.codes()) == 1 && filepath.Ext(path) != ".fatbin"
	return known
}

// onlyEmbeds reports whether all that the shim did not compile of a file is cubins and PTX texts in its data.
func (c contents) onlyEmbeds(lookup record.Lookup) bool {
	isEmbedded := func(x verify.Container) bool { return x.IsBare && x.IsEmbedded }
	others := c.hashes(func(x verify.Container) bool { return x.HoldsCode && !isEmbedded(x) })
	return len(c.hashes(isEmbedded)) > 0 && list.Every(others, func(hash fatbin.Hash) bool {
		_, isRecorded := lookup(hash)
		return isRecorded
	})
}

// failingParts returns the files that a failing one may have been made from, and that compiling again would cure.
func (inv *inventory) failingParts(whole string, j judgement) []string {
	inWhole, judged := inv.contentsOf(whole).everyHash(), onDisk(j.report.Files)
	parts := list.Filter(inv.paths(), func(path string) bool {
		isAnotherResult := slices.Contains(judged, path) && formOf(path) != object && filepath.Ext(path) != ".a"
		if path == whole || isAnotherResult {
			return false
		}
		code := inv.contentsOf(path).compiledCode()
		return len(code) > 0 && list.Every(code, func(h fatbin.Hash) bool { return inWhole[h] })
	})
	nothing := inv.made
	nothing.Binaries = nil
	r := inv.judge(nothing.With(inv.contentsOf(parts...)), j.unserved)
	return onDisk(list.Filter(r.Files, gate.NeedsCompiling))
}
