package run

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/gate"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/record"
	"archc/plugins"
)

// isFromBefore reports whether a file's contents are older than this run, or gone.
func (b *Build) isFromBefore(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.ModTime().Before(b.start)
}

// isNew reports whether this run wrote a file, or copied or unpacked it with an old time.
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

	bystanders   []string        // older libraries and programs beside an unknown tool
	environments []string        // Python's, in the folders that were searched
	links        []string        // to libraries and programs, in those folders
	isLink       map[string]bool // the candidates that are only links to what the build did not make

	seen          map[string]bool // by their real paths
	intermediates []string        // how their paths start
}

// paths lists the candidates that have any of some roles.
func (o *outputs) paths(roles ...gate.Role) (paths []string) {
	for _, c := range o.candidates {
		if slices.Contains(roles, c.Role) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// add notes a file, unless it is noted already: so the surest sources of files are asked first.
func (o *outputs) add(path string, f form, role gate.Role) {
	real := files.Real(path)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || f == noOutput || o.seen[real] || rewrite.IsProbeFile(path) {
		return
	}
	o.seen[real] = true
	starts := func(start string) bool { return strings.HasPrefix(path, start) }
	switch {
	case f == loose && slices.ContainsFunc(o.intermediates, starts):
	case f == foreign && role <= gate.Part:
		o.unjudged.Add(gate.UnknownForm, path)
	case f == archive && role == gate.Older:
		o.unjudged.Add(gate.OlderArchive, path)
	case f != foreign:
		if f == object && role == gate.Made {
			role = gate.Part
		}
		c := gate.Candidate{Path: path, Role: role, IsObject: f == object, IsLoose: f == loose}
		c.IsPackaged = filepath.Ext(path) == ".whl" || strings.Contains(path, "-packages/")
		o.candidates = append(o.candidates, c)
	}
}

// findOutputs looks where each step puts its results, and where the shim saw them go.
func (b *Build) findOutputs() *outputs {
	o := &outputs{
		fetched: map[string]bool{}, isLink: map[string]bool{}, seen: map[string]bool{},
		intermediates: b.intermediates(),
	}
	var older []string
	for _, s := range b.steps {
		switch s.Makes {
		case plugins.Nothing, plugins.Installs:
		case plugins.NewFiles:
			b.findWheels(o, s)
		case plugins.InFolder:
			older = append(older, b.findInFolder(o, s)...)
		case plugins.Anything:
			b.findNew(o, s)
		}
	}
	b.findInstalled(o)
	b.findNamedWheels(o)
	b.findShims(o)
	b.findRemembered(o)
	for _, path := range older {
		o.add(path, formOf(path), gate.Older)
	}
	for _, path := range o.bystanders {
		o.add(path, product, gate.Bystander)
	}
	for _, path := range o.links { // last, so that a file goes by its own name where it can
		o.isLink[path] = !o.seen[files.Real(path)] && !b.isNew(path)
		o.fetched[path] = o.isLink[path]
		o.add(path, product, gate.Made)
	}
	return o
}

// findRemembered takes what the same command made before. A command that makes packages replaces its earlier ones, so
// those count only if it has made none.
func (b *Build) findRemembered(o *outputs) {
	isIdle := len(o.candidates)+len(o.installed)+len(b.events) == 0 && b.memory.From == b.Dir
	if b.onlyPrepares() || b.onlyPackages() && !isIdle {
		return
	}
	for _, path := range b.memory.Outputs {
		o.add(path, formOfMade(path), gate.Made)
	}
	o.links = append(o.links, b.memory.Links...)
}

func buildsInFolder(s plugins.Step) bool { return s.Makes == plugins.InFolder }

// onlyPackages reports whether the build's results are packages, so that all else that it makes is on the way to them.
func (b *Build) onlyPackages() bool {
	making := list.Filter(b.steps, func(s plugins.Step) bool { return s.Makes != plugins.Nothing })
	return len(making) > 0 && list.Every(making, gate.MakesPackages)
}

// onlyPrepares reports whether no step has to make anything.
func (b *Build) onlyPrepares() bool {
	return list.Every(b.steps, func(s plugins.Step) bool {
		mayBeIdle := s.MayBeIdle && s.Makes == plugins.Anything
		return s.Makes == plugins.Nothing || mayBeIdle
	})
}

// intermediates says how the paths start of the files that were only on the way to others: what --keep left, and PTX
// that was compiled further.
func (b *Build) intermediates() []string {
	starts := slices.Clone(b.memory.Intermediates)
	isNewPTX := func(source string) bool { return filepath.Ext(source) == ".ptx" && !b.isFromBefore(source) }
	for _, e := range b.events {
		starts = slices.Concat(starts, e.Intermediates, list.Filter(e.Sources, isNewPTX))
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
		isAnothers := !ownsNested && slices.ContainsFunc(kept, isStandalone)
		return isSkipped(dir) || isAnothers
	})
	o.unjudged.Add(gate.OtherBuild, list.Filter(t.skipped, func(dir string) bool { return !isSkipped(dir) })...)
	o.links = append(o.links, list.Filter(t.links, isLibrary)...)
	isCompiled := looseTest(t)
	for i, path := range slices.Concat(t.files, t.aside) {
		switch f, isAside := formOf(path), i >= len(t.files); {
		case b.isNew(path):
			o.add(path, formOfMade(path), gate.Made)
		case !isAside && f == product, !isAside && f == loose && isCompiled(path):
			o.add(path, f, gate.Made)
		case f != noOutput:
			older = append(older, path)
		}
	}
	return older
}

func isLibrary(path string) bool { return archdb.KindOfLibrary(filepath.Base(path)) != 0 }

// isNewLink reports whether this run made a symbolic link to a library.
func (b *Build) isNewLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && isLibrary(path) && !info.ModTime().Before(b.start)
}

// looseTest returns a function that tells whether a cubin or PTX file is likely a build's, and not kept with the
// sources: there are no sources around it, one has its name, or a build system knows how to make it.
func looseTest(t tree) func(path string) bool {
	stem := func(path string) string {
		stem, _, _ := strings.Cut(filepath.Base(path), ".")
		return stem
	}
	isSource := func(path string) bool { return filepath.Ext(path) == ".cu" }
	sources := list.Set(list.Map(list.Filter(t.files, isSource), stem))
	return func(path string) bool {
		return len(sources) == 0 || sources[stem(path)] || len(plugins.Rebuild(path)) > 0
	}
}

func (o *outputs) walk(root string, skip func(dir string, kept []plugins.Folder) bool) tree {
	t := walk(root, skip)
	o.records = append(o.records, t.records...)
	o.environments = append(o.environments, t.environments...)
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
		b.findNewUnder(o, root, mayKeepOld && isOneBuilds(root))
	}
}

func (b *Build) findNewUnder(o *outputs, root string, notesOlder bool) {
	t := o.walk(root, nil)
	o.links = append(o.links, list.Filter(t.links, b.isNewLink)...)
	for _, path := range slices.Concat(t.files, t.aside) {
		if b.isNew(path) {
			o.add(path, formOfMade(path), gate.Made)
		} else if notesOlder && formOf(path) == product {
			o.bystanders = append(o.bystanders, path)
		}
	}
	for _, f := range t.folders {
		if !b.isFromBefore(f.Marker) {
			o.configured = append(o.configured, f.Path)
		}
	}
}

// isOneBuilds reports whether a folder may be a build's own, unlike those that many programs write to.
func isOneBuilds(dir string) bool {
	home, _ := os.UserHomeDir()
	return !slices.Contains([]string{"/", "/tmp", "/var/tmp", filepath.Clean(os.TempDir()), home}, dir)
}
