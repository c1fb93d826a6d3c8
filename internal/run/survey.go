package run

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/scan"
	"archc/internal/verdict"
	"archc/internal/verify"
	"archc/plugins"
)

// contents is what the gate has to know of a file on disk besides its verdicts.
type contents struct {
	hashes     []fatbin.Hash // of the containers with code
	empty      []fatbin.Hash // of the others
	embedded   []fatbin.Hash // of the cubins and PTX texts among a program's data
	codes      []archdb.Code
	runPath    []string
	isBroken   bool
	awaitsLink bool // only the host's link-time optimiser can read it
}

// shelf gathers the contents of the files that a scan visits, from several goroutines.
type shelf struct {
	mu     sync.Mutex
	byPath map[string]*contents
}

func newShelf() *shelf { return &shelf{byPath: map[string]*contents{}} }

func (s *shelf) observe(it scan.Item) {
	found := contents{isBroken: true}
	if it.File != nil {
		for _, c := range it.File.Containers {
			hash, _ := c.Hash()
			if c.Bare && c.Embedded {
				found.embedded = append(found.embedded, hash)
			}
			if c.HoldsCode() {
				found.hashes = append(found.hashes, hash)
			} else {
				found.empty = append(found.empty, hash)
			}
		}
		found.codes, found.runPath = it.File.Codes(), it.File.RunPath
		found.awaitsLink = errors.Is(it.File.Damage, fatbin.ErrHostLTO)
		found.isBroken = it.File.Damage != nil && !found.awaitsLink
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.of(it.Location().Path)
	s.byPath[it.Location().Path] = &contents{
		append(c.hashes, found.hashes...), append(c.empty, found.empty...), append(c.embedded, found.embedded...),
		archdb.SortedCodes(append(c.codes, found.codes...)), append(c.runPath, found.runPath...),
		c.isBroken || found.isBroken, c.awaitsLink || found.awaitsLink,
	}
}

func (s *shelf) of(path string) contents {
	if c := s.byPath[path]; c != nil {
		return *c
	}
	return contents{}
}

// read scans files without judging them.
func (s *shelf) read(paths []string) {
	(&scan.Scanner{Depth: fatbin.Sections, Visit: s.observe}).Scan(paths...)
}

// hashes returns those of every container.
func (s *shelf) hashes() map[fatbin.Hash]bool {
	all := map[fatbin.Hash]bool{}
	for _, c := range s.byPath {
		for _, hash := range slices.Concat(c.hashes, c.empty) {
			all[hash] = true
		}
	}
	return all
}

// judgement is the verdicts on some files, with what those hold.
type judgement struct {
	*verify.Report
	shelf *shelf
}

// isSealed reports whether a file is an archive that could not be opened at all.
func (j judgement) isSealed(path string) bool {
	return formOf(path) == archive && j.shelf.of(path).hashes == nil && slices.ContainsFunc(j.Files, func(f *verify.File) bool {
		return f.Location.Path == path && f.Location.Members == nil && f.Findings[0].Reason == verdict.Unreadable
	})
}

// objects lists the judged files that await a link.
func (j judgement) objects() []string {
	return list.Filter(onDisk(j.Files), func(path string) bool { return formOf(path) == object })
}

// survey judges what --verify names and what was found.
func (b *Build) survey(named, found []string, o *outputs) judgement {
	j := judgement{shelf: newShelf()}
	j.Report = verify.Run(verify.Request{
		Arguments: append(verify.Paths(named...), verify.Argument{Name: "the build's output", Paths: found, Optional: len(named) > 0}),
		Policy:    b.setup.Policy, Named: b.Named, Planned: true, Record: b.lookup, Installed: o.installed, Torch: b.torch(),
		Observe: j.shelf.observe,
		Adjust: func(it scan.Item, options *verdict.Options) {
			if slices.ContainsFunc(it.File.Containers, b.isRecorded) { // so it is no maker's copy, whatever its name
				options.Built, options.Library = true, archdb.Library{}
			} else {
				options.Built = !o.fetched[it.Location().Path] && !options.Library.Shipped
			}
		},
	})
	return j
}

// entries returns the record's entries for what was judged, in order.
func (b *Build) entries(j judgement) []record.Entry {
	var entries []record.Entry
	for _, hash := range slices.Sorted(maps.Keys(j.shelf.hashes())) {
		if e, ok := b.lookup(hash); ok {
			entries = append(entries, e)
		}
	}
	return entries
}

// openRecord gathers what is known of containers: from this run's shims, from beside the build, and last from the cache.
func (b *Build) openRecord(o *outputs, named []string) {
	dir, _ := b.place()
	dirs := slices.Concat([]string{dir, b.Dir}, o.records, b.folders(), named)
	for _, c := range o.candidates {
		dirs = append(dirs, filepath.Dir(c.Path))
	}
	for _, s := range b.steps {
		for _, project := range list.Filter(s.Local, files.IsDir) {
			dirs = append(append(dirs, project), walk(filepath.Join(project, "build"), nil).records...)
		}
	}
	entries := record.Kept(dirs...)
	for _, e := range b.events {
		entries = append(entries, e.Entries...)
	}
	b.record = record.Index(entries).Or(record.Cached)
}

func (b *Build) isRecorded(c *fatbin.Container) bool {
	hash, _ := c.Hash()
	_, ok := b.record(hash)
	return ok
}

// lookup reads the record under today's rules: an object that an old rule exempted is stale, not exempt.
func (b *Build) lookup(hash fatbin.Hash) (record.Entry, bool) {
	e, ok := b.record(hash)
	if ok {
		implied := list.Filter(e.Rules, func(r policy.Rule) bool { return r.Implied && !slices.Contains(b.unserved, e.Source) })
		e.Rules = append(b.setup.Policy.Rules.For(e.SourceUnder(b.setup.Policy, b.Dir)), implied...)
	}
	return e, ok
}

// torch is the PyTorch that the outputs will meet. A wheel that was built in isolation is for the one that it
// asked for, which may be another.
func (b *Build) torch() python.Torch {
	if slices.ContainsFunc(b.steps, func(s plugins.Step) bool { return s.Python != "" && (s.Makes == plugins.Installs || !s.Isolated) }) {
		return b.python.Torch()
	}
	return python.Torch{}
}
