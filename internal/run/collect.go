package run

import (
	"context"
	"path/filepath"
	"slices"

	"archc/compiler/mirror"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/gate"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/scan"
	"archc/internal/text"
	"archc/internal/verify"
	"archc/plugins"
	"archc/plugins/projects"
)

// collect gathers the evidence for the gate.
func (b *Build) collect(ctx context.Context) (gate.Evidence, error) {
	named, err := b.namedOutputs()
	if err != nil {
		return gate.Evidence{}, err
	}
	o := b.findOutputs()
	req := b.scanRequest(named, o.paths(gate.Made))
	req.Record, req.Installed, req.Fetched = b.openRecord(o, named), o.installed, o.fetched
	inv := newInventory(req, b.standard())
	j := b.judgeOutputs(inv, o, len(named) > 0)
	for _, searchFurther := range []func(*outputs) bool{b.findBeside, b.findAlongLeads} {
		if b.isLinkedElsewhere(j) && searchFurther(o) {
			j = b.judgeOutputs(inv, o, len(named) > 0)
		}
	}
	if slices.ContainsFunc(b.steps, buildsInFolder) {
		j.unjudged.Add(gate.Unlinked, j.objects()...)
	}

	isBuiltHere := func(x *verify.Binary) bool { return !o.fetched[x.Location.Path] }
	e := gate.Evidence{
		Invocation: b.Invocation, Targets: b.setup.Policy.Targets, Steps: b.steps, Events: b.events,
		Verdicts: j.report, HoldsCode: j.holdsCode, Unserved: j.unserved, Unjudged: j.unjudged,
		Entries:       j.contents.entries(req.Record, j.unserved),
		Made:          list.Filter(j.contents, isBuiltHere).codes(),
		MadeAny:       len(o.paths(gate.Bystander)) < len(o.candidates),
		Configured:    len(o.configured) > 0,
		Folders:       b.describeFolders(o),
		ThroughMirror: b.freeFromMirrors(ctx, inv),
	}
	if e.HoldsCode {
		isOwn := func(path string) bool { return !o.fetched[path] && o.seen[files.Real(path)] }
		b.memory.Outputs = list.Filter(onDisk(j.report.Files), isOwn)
		b.memory.Links = list.Filter(onDisk(j.report.Files), func(path string) bool { return o.isLink[path] })
		b.memory.Installed = list.Map(o.installed, func(d *python.Distribution) string { return d.Metadata })
	} else { // the verdicts on its dependencies are beside the point
		e.Verdicts = verify.Run(b.scanRequest(nil, nil), inv.standard)
	}
	if e.Verdicts.OK {
		e.Misshapen, e.NotLoading = b.misshapen(j.contents, req.Record), b.loadProblems(j)
		e.Lack = b.lackingLibraries(j)
	}
	if !e.Verdicts.OK || len(e.Misshapen) > 0 {
		e = b.withClues(e, o, inv, j)
	}
	return e, nil
}

func (b *Build) scanRequest(named, made []string) verify.Request {
	output := verify.Argument{Name: "the build's output", Paths: made, Optional: len(named) > 0}
	return verify.Request{
		Arguments: append(verify.Paths(named...), output), Policy: b.setup.Policy, IsBuild: true,
		Torch: b.torch(),
	}
}

// standard accepts what the build could not have done better.
func (b *Build) standard() verify.Standard {
	s := verify.StandardOf(b.setup.Policy, b.Named)
	s.AllowPlanned = true
	return s
}

// judgement is the verdicts on a build's outputs.
type judgement struct {
	report    verify.Report
	contents  contents // of the files that were judged
	holdsCode bool     // see gate.Evidence
	unserved  []string // see gate.Unserved
	unjudged  gate.Unjudged
}

// objects lists the judged files that await a link.
func (j judgement) objects() []string {
	return list.Filter(onDisk(j.report.Files), func(path string) bool { return formOf(path) == object })
}

// judgeOutputs judges what the build surely made, and then whatever else holds code that those do not.
func (b *Build) judgeOutputs(inv *inventory, o *outputs, anyIsNamed bool) judgement {
	holdsCode := func(r verify.Report) bool { return anyIsNamed || gate.HoldsCode(r, o.installed, b.events, o.isLink) }
	sealed := list.Filter(o.paths(gate.Made), inv.isSealed) // nothing says that those hold device code
	ofOtherRuns := b.madeByOtherRuns(o.paths(gate.Made), inv)
	sure := inv.made.Without(slices.Concat(sealed, ofOtherRuns))
	choice := gate.Choice{
		Judged: contents(sure.Binaries).everyHash(), HoldsCode: holdsCode(verify.Judge(sure)),
		Events: b.events, OnlyPackages: b.onlyPackages(),
	}
	inv.read(o.paths(gate.Part, gate.Nearby), true)
	inv.read(o.paths(gate.Older), !choice.HoldsCode)
	inv.read(o.paths(gate.Bystander), false)
	ofOtherRuns = append(ofOtherRuns, b.madeByOtherRuns(o.paths(gate.Part), inv)...)
	isOthers := list.Set(ofOtherRuns)
	isOpen := func(c gate.Candidate) bool { return c.Role != gate.Made && !isOthers[c.Path] }
	for _, c := range list.Filter(o.candidates, isOpen) {
		held := inv.contentsOf(c.Path)
		c.Hashes = held.compiledCode()
		c.IsBroken = slices.ContainsFunc(held, isBroken)
		c.IsOpaque = c.IsObject && len(c.Hashes) == 0 && slices.ContainsFunc(held, awaitsLink)
		choice.Candidates = append(choice.Candidates, c)
	}
	more, older := gate.Select(choice)
	selection := sure.With(inv.contentsOf(list.Filter(more, func(path string) bool { return !inv.isMade[path] })...))

	j := judgement{contents: selection.Binaries, unjudged: o.unjudged.Counted()}
	j.unserved = gate.Unserved(j.contents.entries(inv.made.Record, nil), b.setup.Policy.Targets)
	j.report = inv.judge(selection, j.unserved)
	j.holdsCode = holdsCode(j.report)
	j.unjudged.Add(gate.UnknownForm, sealed...)
	j.unjudged.Add(gate.OlderFile, older...)
	j.unjudged.Add(gate.OtherRun, ofOtherRuns...)
	j.unjudged.Add(gate.Gone, gate.GoneSources(b.events, inv.contentsOf(inv.paths()...).everyHash())...)
	return j
}

// isSealed reports whether a file is an archive that could not be opened at all.
func (inv *inventory) isSealed(path string) bool {
	held := inv.contentsOf(path)
	isUnopened := func(b *verify.Binary) bool { return isBroken(b) && len(b.Location.Members) == 0 }
	return slices.ContainsFunc(held, isUnopened) && len(held.compiledCode()) == 0 && formOf(path) == archive
}

// compiledNow is the set of the containers that this run's shims made.
func (b *Build) compiledNow() map[fatbin.Hash]bool {
	all := map[fatbin.Hash]bool{}
	for _, e := range b.events {
		for _, entry := range e.Entries {
			all[entry.Hash] = true
		}
	}
	return all
}

// madeByOtherRuns returns those of some files whose code was all compiled while this run lasted, by another run's
// shims. A run that compiled nothing may have reached the shim without its journal, so it disowns nothing.
func (b *Build) madeByOtherRuns(paths []string, inv *inventory) []string {
	own := b.compiledNow()
	isOthers := func(hash fatbin.Hash) bool { return !own[hash] && record.IsCachedSince(hash, b.start) }
	return list.Filter(paths, func(path string) bool {
		code := inv.contentsOf(path).compiledCode()
		return len(own) > 0 && len(code) > 0 && list.Every(code, isOthers)
	})
}

// isLinkedElsewhere reports whether the shim compiled code that is in no library or program found so far.
func (b *Build) isLinkedElsewhere(j judgement) bool {
	switch {
	case len(b.events) == 0:
		return false
	case b.onlyPackages():
		return !j.holdsCode
	}
	return len(j.objects()) > 0 || slices.ContainsFunc(j.unjudged, func(s gate.Skipped) bool {
		return s.Reason == gate.Gone
	})
}

func (b *Build) describeFolders(o *outputs) []gate.Folder {
	folders := plugins.Folders(list.Distinct(slices.Concat(b.folders(), o.configured))...)
	return list.Map(folders, func(f plugins.Folder) gate.Folder {
		_, usesShim := mirror.Of(f.Compiler)
		f.SwitchesOff = projects.SwitchesOff(f)
		return gate.Folder{Folder: f, UsesShim: usesShim, Options: projects.Options(f)}
	})
}

// namedOutputs expands what --verify names. The shell could not, as the build had yet to make the files.
func (b *Build) namedOutputs() ([]string, error) {
	var paths []string
	for _, pattern := range b.Verify {
		matches, _ := filepath.Glob(pattern)
		if len(matches) == 0 || files.Exists(pattern) {
			matches = []string{pattern}
		}
		paths = append(paths, matches...)
	}
	for _, path := range paths {
		if err := scan.Check(path); err != nil {
			return nil, fix.Advise("name a file or folder that the build makes").
				Errorf("cannot verify what --verify names: %s", text.Printable(err.Error()))
		}
	}
	return list.Map(paths, files.Real), nil
}

// openRecord gathers what is known of containers: from this run's shims, from beside the build, and last from the
// cache. It reads each entry under today's rules, since an object that an old rule exempted is stale, and not exempt.
func (b *Build) openRecord(o *outputs, named []string) record.Lookup {
	dir, _ := b.place()
	dirs := slices.Concat([]string{dir, b.Dir}, o.records, b.folders(), named)
	for _, c := range o.candidates {
		dirs = append(dirs, filepath.Dir(c.Path))
	}
	for _, project := range b.localProjects() {
		dirs = slices.Concat(dirs, []string{project}, walk(filepath.Join(project, "build"), nil).records)
	}
	entries := record.Kept(dirs...)
	for _, e := range b.events {
		entries = append(entries, e.Entries...)
	}
	stored, p := record.Index(entries).Or(record.Cached), b.setup.Policy
	return func(hash fatbin.Hash) (record.Entry, bool) {
		e, found := stored(hash)
		if found {
			floors := list.Filter(e.Rules, func(r policy.Rule) bool { return r.Implied })
			e.Rules = append(p.Rules.For(e.SourceUnder(p, b.Dir)), floors...)
		}
		return e, found
	}
}

// localProjects lists the folders that the command names for an installer to build.
func (b *Build) localProjects() (folders []string) {
	for _, s := range b.steps {
		folders = append(folders, list.Filter(s.Local, files.IsDir)...)
	}
	return folders
}

// torch is the PyTorch that the outputs will meet. A wheel that was built in isolation is for the one that it
// asked for, which may be another.
func (b *Build) torch() python.Torch {
	for _, s := range b.steps {
		isForItsPython := s.Makes == plugins.Installs || !s.Isolated
		if s.Python != "" && isForItsPython {
			return b.python.Torch()
		}
	}
	return python.Torch{}
}

func onDisk(judged []*verify.File) []string {
	return list.Distinct(list.Map(judged, func(f *verify.File) string { return f.Location.Path }))
}
