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
	compiled := list.Set(gate.Compiled(b.events))
	isCompiled := func(x record.Entry) bool { return compiled[x.Source] }
	e.IsAllCompiled = len(e.Entries) > 0 && list.Every(e.Entries, isCompiled)
	toRedo := slices.Clone(e.Misshapen)
	failing := failures{b, inv, inv.possibleParts(j), b.compiledNow(), list.Set(o.loosePaths()), o.isLink}
	for _, path := range onDisk(list.Filter(j.report.Files, func(f *verify.File) bool { return !f.OK })) {
		parts := failing.partsOf(path, j)
		e.Failing[path] = failing.describe(path, parts)
		toRedo = append(append(toRedo, parts...), path)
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

// failures describes the files that fail.
type failures struct {
	*Build
	inv         *inventory
	byFirstCode map[fatbin.Hash][]string // see possibleParts
	isOwn       map[fatbin.Hash]bool     // see compiledNow
	isLoose     map[string]bool
	isLink      map[string]bool
}

func (f failures) describe(path string, parts []string) gate.Failing {
	held := f.inv.contentsOf(path)
	known := gate.Failing{IsWritten: f.isNew(path), StaleParts: list.Filter(parts, f.isFromBefore)}
	if f.isLink[path] {
		known.LinksTo = files.Real(path)
	}
	isEarlier := map[string]bool{}
	for _, e := range held.entries(f.inv.made.Record, nil) {
		known.Recorded = append(known.Recorded, e.Source)
		isEarlier[e.Source] = isEarlier[e.Source] || !f.isOwn[e.Hash]
	}
	known.Compiled = list.Filter(known.Recorded, func(source string) bool { return !isEarlier[source] })
	if held.onlyEmbeds(f.inv.made.Record) { // what it embeds is new only if this run compiled some
		known.IsOneImage = true
		known.IsWritten = slices.ContainsFunc(f.events, func(event record.Event) bool { return event.Loose })
		return known
	}
	known.IsOneImage = f.isLoose[path] && len(held.codes()) == 1 && filepath.Ext(path) != ".fatbin"
	return known
}

func (o *outputs) loosePaths() []string {
	loose := list.Filter(o.candidates, func(c gate.Candidate) bool { return c.IsLoose })
	return list.Map(loose, func(c gate.Candidate) string { return c.Path })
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

// possibleParts lists the files that others may have been made from, by the first of their containers.
func (inv *inventory) possibleParts(j judgement) map[fatbin.Hash][]string {
	byFirstCode, isJudged := map[fatbin.Hash][]string{}, list.Set(onDisk(j.report.Files))
	for _, path := range inv.paths() {
		isResult := isJudged[path] && formOf(path) != object && filepath.Ext(path) != ".a"
		if code := inv.contentsOf(path).compiledCode(); len(code) > 0 && !isResult {
			byFirstCode[code[0]] = append(byFirstCode[code[0]], path)
		}
	}
	return byFirstCode
}

// partsOf returns the files that a failing one may have been made from, and that compiling again would cure.
func (f failures) partsOf(whole string, j judgement) []string {
	inWhole := f.inv.contentsOf(whole).everyHash()
	var parts []string
	for hash := range inWhole {
		parts = append(parts, list.Filter(f.byFirstCode[hash], func(path string) bool {
			code := f.inv.contentsOf(path).compiledCode()
			return path != whole && list.Every(code, func(h fatbin.Hash) bool { return inWhole[h] })
		})...)
	}
	if len(parts) == 0 {
		return nil
	}
	nothing := f.inv.made
	nothing.Binaries = nil
	r := f.inv.judge(nothing.With(f.inv.contentsOf(parts...)), j.unserved)
	return onDisk(list.Filter(r.Files, gate.NeedsCompiling))
}
