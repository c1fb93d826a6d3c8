package run

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"archc/archdb"
	"archc/compiler/mirror"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/gate"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/scan"
	"archc/internal/text"
	"archc/internal/verify"
	"archc/plugins"
	"archc/plugins/projects"
)

// collect gathers the evidence for the gate, and the record's entries for what was judged.
func (b *Build) collect(ctx context.Context) (gate.Evidence, []record.Entry, error) {
	named, err := b.namedOutputs()
	if err != nil {
		return gate.Evidence{}, nil, err
	}
	o := b.findOutputs()
	b.openRecord(o, named)
	j, others, unjudged := b.judgeOutputs(named, o)
	if b.isLinkedElsewhere(j, unjudged) && b.findBeside(o) {
		j, others, unjudged = b.judgeOutputs(named, o)
	}
	if slices.ContainsFunc(b.steps, func(s plugins.Step) bool { return s.Makes == plugins.InFolder }) {
		unjudged.Add(gate.Unlinked, j.objects()...)
	}
	entries := b.entries(j)
	e := gate.Evidence{
		Invocation: b.Invocation, Targets: b.setup.Policy.Targets, Steps: b.steps, Events: b.events, Verdicts: j.Report, Entries: entries,
		HoldsCode: len(named) > 0 || gate.HoldsCode(j.Report, o.installed, b.events), Configured: len(o.configured) > 0,
		MadeAny: slices.ContainsFunc(o.candidates, func(c gate.Candidate) bool { return c.Role != gate.Bystander }), Unserved: b.unserved, Unjudged: unjudged, Folders: b.describeFolders(o),
	}
	e.ThroughMirror = b.freeFromMirrors(ctx, j.shelf, others)
	for _, path := range slices.Sorted(maps.Keys(j.shelf.byPath)) {
		if c := j.shelf.of(path); !o.fetched[path] {
			e.Made = archdb.SortedCodes(append(e.Made, c.codes...))
		}
	}
	if e.HoldsCode {
		b.memory.Outputs = list.Filter(onDisk(j.Files), func(path string) bool { return !o.fetched[path] && o.seen[files.Real(path)] })
	} else {
		e.Verdicts = b.survey(nil, nil, &outputs{}).Report
	}
	if !e.Verdicts.OK {
		b.collectClues(&e, o, j, others)
	}
	return e, entries, nil
}

// judgeOutputs judges what the build surely made, and then whatever else holds code that those do not. It also returns
// the contents of those other candidates, and what it leaves out.
func (b *Build) judgeOutputs(named []string, o *outputs) (judgement, *shelf, gate.Unjudged) {
	unjudged := slices.Clone(o.unjudged)
	b.unserved = nil
	pathsOf := func(candidates []gate.Candidate) []string {
		return list.Map(candidates, func(c gate.Candidate) string { return c.Path })
	}
	sure := pathsOf(list.Filter(o.candidates, func(c gate.Candidate) bool { return c.Role == gate.Made }))
	rest := list.Filter(o.candidates, func(c gate.Candidate) bool { return c.Role != gate.Made })
	j := b.survey(named, sure, o)
	if sealed := list.Filter(sure, j.isSealed); sealed != nil { // nothing says that those hold device code
		unjudged.Add(gate.UnknownForm, sealed...)
		sure = list.Filter(sure, func(path string) bool { return !slices.Contains(sealed, path) })
		j = b.survey(named, sure, o)
	}
	others := newShelf()
	others.read(pathsOf(rest))
	for i, c := range rest {
		held := others.of(c.Path)
		rest[i].Hashes, rest[i].IsBroken, rest[i].IsOpaque = held.hashes, held.isBroken, c.IsObject && held.hashes == nil && held.awaitsLink
	}
	more, older := gate.Select(gate.Choice{
		Candidates: rest, Judged: j.shelf.hashes(), Events: b.events, OnlyPackages: b.onlyPackages(),
		HoldsCode: len(named) > 0 || gate.HoldsCode(j.Report, o.installed, b.events),
	})
	unjudged.Add(gate.OlderFile, older...)
	if more != nil {
		j = b.survey(named, slices.Concat(sure, more), o)
	}
	if b.unserved = gate.Unserved(b.entries(j), b.setup.Policy.Targets); b.unserved != nil {
		j = b.survey(named, slices.Concat(sure, more), o)
	}
	unjudged.Add(gate.Gone, gate.GoneSources(b.events, j.shelf.hashes(), others.hashes())...)
	return j, others, unjudged
}

// isLinkedElsewhere reports whether the shim compiled code that is in no library or program found so far.
func (b *Build) isLinkedElsewhere(j judgement, unjudged gate.Unjudged) bool {
	anyGone := slices.ContainsFunc(unjudged, func(s gate.Skipped) bool { return s.Reason == gate.Gone })
	return len(b.events) > 0 && !b.onlyPackages() && (anyGone || j.objects() != nil)
}

func (b *Build) describeFolders(o *outputs) []gate.Folder {
	var all []gate.Folder
	for _, f := range plugins.Folders(list.Distinct(slices.Concat(b.folders(), o.configured))...) {
		_, usesShim := mirror.Of(f.Compiler)
		f.SwitchesOff = projects.SwitchesOff(f)
		all = append(all, gate.Folder{Folder: f, UsesShim: usesShim, Options: projects.Options(f)})
	}
	return all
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
	return list.Map(paths, files.Real), nil
}

func onDisk(judged []*verify.File) []string {
	return list.Distinct(list.Map(judged, func(f *verify.File) string { return f.Location.Path }))
}
