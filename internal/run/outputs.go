package run

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/gate"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/record"
	"archc/plugins"
)

// isWritten reports whether a file's contents are from this run.
func (b *Build) isWritten(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.ModTime().Before(b.start)
}

// isNew also takes a file that this run copied or unpacked with an old time.
func (b *Build) isNew(path string) bool {
	arrived, err := files.Arrived(path)
	return err == nil && !arrived.Before(b.start)
}

// outputs is what a build made, or may have.
type outputs struct {
	candidates []gate.Candidate
	unjudged   gate.Unjudged
	installed  []*python.Distribution
	fetched    map[string]bool // files that came built
	configured []string        // folders, by a step that archc does not know
	records    []string        // folders with a record.Folder

	bystanders []string // older libraries and programs beside an unknown tool

	seen          map[string]bool // by their real paths
	intermediates []string        // how their paths start
}

// add notes a file, unless it is noted already: so the surest sources of files are asked first.
func (o *outputs) add(path string, f form, role gate.Role) {
	real := files.Real(path)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || f == noOutput || o.seen[real] || rewrite.IsProbeFile(path) {
		return
	}
	o.seen[real] = true
	isIntermediate := slices.ContainsFunc(o.intermediates, func(start string) bool { return strings.HasPrefix(path, start) })
	switch {
	case f == loose && isIntermediate:
	case f == foreign && role <= gate.Part:
		o.unjudged.Add(gate.UnknownForm, path)
	case f == archive && role == gate.Older:
		o.unjudged.Add(gate.OlderArchive, path)
	case f != foreign:
		if f == object && role == gate.Made {
			role = gate.Part
		}
		o.candidates = append(o.candidates, gate.Candidate{Path: path, Role: role, IsObject: f == object, IsLoose: f == loose})
	}
}

// findOutputs looks where each step puts its results, and where the shim saw them go.
func (b *Build) findOutputs() *outputs {
	o := &outputs{fetched: map[string]bool{}, seen: map[string]bool{}, intermediates: b.intermediates()}
	var older []string
	for _, s := range b.steps {
		switch s.Makes {
		case plugins.Nothing:
		case plugins.Installs:
			b.findInstalled(o, s)
		case plugins.NewFiles:
			b.findWheels(o, s)
		case plugins.InFolder:
			older = append(older, b.findInFolder(o, s)...)
		case plugins.Anything:
			b.findNew(o, s)
			b.findInstalled(o, s)
		}
	}
	b.findShims(o)
	if !b.onlyPackages() && !b.onlyPrepares() {
		for _, path := range b.memory.Outputs {
			o.add(path, formOfMade(path), gate.Made)
		}
	}
	for _, path := range older {
		o.add(path, formOf(path), gate.Older)
	}
	for _, path := range o.bystanders {
		o.add(path, product, gate.Bystander)
	}
	return o
}

// onlyPackages reports whether the build's results are packages, so that all else that it makes is on the way to those.
func (b *Build) onlyPackages() bool {
	packages := func(s plugins.Step) bool { return s.Makes == plugins.Installs || s.Makes == plugins.NewFiles }
	return slices.ContainsFunc(b.steps, packages) && list.Every(b.steps, func(s plugins.Step) bool { return packages(s) || s.Makes == plugins.Nothing })
}

// onlyPrepares reports whether no step has to make anything.
func (b *Build) onlyPrepares() bool {
	return list.Every(b.steps, func(s plugins.Step) bool {
		return s.Makes == plugins.Nothing || s.MayBeIdle && s.Makes == plugins.Anything
	})
}

// intermediates says how the paths start of the files that were only on the way to others: what --keep left, and PTX
// that was compiled further.
func (b *Build) intermediates() []string {
	starts := slices.Clone(b.memory.Intermediates)
	for _, e := range b.events {
		starts = append(starts, e.Intermediates...)
		starts = append(starts, list.Filter(e.Sources, func(source string) bool { return filepath.Ext(source) == ".ptx" && b.isWritten(source) })...)
	}
	// A file that a line was asked to make is never one of them.
	return list.Filter(list.Distinct(starts), func(start string) bool {
		return !slices.ContainsFunc(b.events, func(e record.Event) bool {
			return e.Loose && start != e.Outputs[0] && strings.HasPrefix(e.Outputs[0], start)
		})
	})
}

// findInFolder takes all of a step's folder, but for other tools' build folders, which a source tree may hold. It
// returns the files that may as well be someone else's, or left over: those from before this run that are objects,
// archives, cubins and PTX without a source, or in hidden or linked folders.
func (b *Build) findInFolder(o *outputs, s plugins.Step) (older []string) {
	isStandalone := func(f plugins.Folder) bool { return f.Standalone }
	ownsNested := s.Recursive || slices.ContainsFunc(plugins.Folders(s.Folder), isStandalone)
	isSkipped := func(dir string) bool { return slices.Contains(s.Skips, filepath.Base(dir)) }
	t := o.walk(s.Folder, func(dir string, kept []plugins.Folder) bool {
		return isSkipped(dir) || !ownsNested && slices.ContainsFunc(kept, isStandalone)
	})
	o.unjudged.Add(gate.OtherBuild, list.Filter(t.skipped, func(dir string) bool { return !isSkipped(dir) })...)
	isCompiled := looseTest(t)
	for i, path := range slices.Concat(t.files, t.aside) {
		switch f := formOf(path); {
		case b.isNew(path):
			o.add(path, formOfMade(path), gate.Made)
		case i < len(t.files) && (f == product || f == loose && isCompiled(path)):
			o.add(path, f, gate.Made)
		case f != noOutput:
			older = append(older, path)
		}
	}
	return older
}

// looseTest returns a function that tells whether a cubin or PTX file is likely a build's, and not kept with the sources:
// there are no sources around it, one has its name, or a build system knows how to make it.
func looseTest(t tree) func(path string) bool {
	stem := func(path string) string {
		stem, _, _ := strings.Cut(filepath.Base(path), ".")
		return stem
	}
	sources := list.Map(list.Filter(t.files, func(path string) bool { return filepath.Ext(path) == ".cu" }), stem)
	return func(path string) bool {
		return len(sources) == 0 || slices.Contains(sources, stem(path)) || plugins.Rebuild(path) != nil
	}
}

func (o *outputs) walk(root string, skip func(dir string, kept []plugins.Folder) bool) tree {
	t := walk(root, skip)
	o.records = append(o.records, t.records...)
	if t.isCut {
		o.unjudged.Add(gate.TooLarge, root)
	}
	return t
}

// findNew serves an unknown tool. It takes whatever is new where the step and the shim ran.
func (b *Build) findNew(o *outputs, s plugins.Step) {
	roots := append(b.workedIn(), s.Dir, cmp.Or(s.Folder, s.Dir))
	if b.python != nil {
		roots = append(roots, b.python.JITFolders()...)
	}
	for _, e := range b.events {
		roots = append(roots, list.Filter(append(list.Map(e.Outputs, filepath.Dir), e.Dir), isOneBuilds)...)
	}
	mayKeepOld := filepath.Base(s.Args[0]) != "nvcc" // a script may run a tool that skips what is up to date
	for _, root := range list.Distinct(roots) {
		t := o.walk(root, nil)
		for _, path := range slices.Concat(t.files, t.aside) {
			if b.isNew(path) {
				o.add(path, formOfMade(path), gate.Made)
			} else if mayKeepOld && isOneBuilds(root) && formOf(path) == product {
				o.bystanders = append(o.bystanders, path)
			}
		}
		for _, f := range t.folders {
			if b.isWritten(f.Marker) {
				o.configured = append(o.configured, f.Path)
			}
		}
	}
}

// isOneBuilds reports whether a folder may be a build's own, unlike those that many programs write to.
func isOneBuilds(dir string) bool {
	home, _ := os.UserHomeDir()
	return !slices.Contains([]string{"/", "/tmp", "/var/tmp", filepath.Clean(os.TempDir()), home}, dir)
}
