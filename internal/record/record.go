// Package record remembers which source and rules made each container, since a fatbin does not say.
package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
)

// Entry is what is known of one container.
type Entry struct {
	Hash   fatbin.Hash         `json:"hash"`
	Source string              `json:"source"`
	Rules  policy.Rules        `json:"rules,omitempty"`
	JIT    []archdb.Capability `json:"jit,omitempty"`    // targets that the toolkit could only serve with PTX
	Hollow []fatbin.Hollow     `json:"hollow,omitempty"` // on added architectures

	// An entry from an older archc has none of these.
	Asked         []archdb.Code   `json:"asked,omitempty"` // by the build
	Added         []archdb.Code   `json:"added,omitempty"`
	HollowAsAsked []fatbin.Hollow `json:"hollow_as_asked,omitempty"`
	Missing       []fatbin.Hollow `json:"missing,omitempty"` // kernels that the host registers and images lack

	// Excuse is the rule that would accept those kernels.
	Excuse policy.Rule `json:"excuse,omitzero"`

	// Where the source lay, as pip removes its folder after the build.
	Root     string           `json:"root,omitempty"`
	Projects []policy.Project `json:"projects,omitempty"`
}

// SourceUnder returns what a policy's rules are matched against, for a command in a folder.
func (e Entry) SourceUnder(p *policy.Policy, workFolder string) policy.Source {
	switch {
	case len(p.Rules) == 0:
		return policy.Source{Path: e.Source}
	case e.Root != "" && !files.Exists(e.Source):
		return policy.Source{Path: e.Source, Root: e.Root, Projects: e.Projects}
	}
	return policy.SourceAt(p.Locate(e.Source, cmp.Or(e.Root, workFolder)))
}

// withPaths returns the entries with each path changed.
func withPaths(entries []Entry, change func(string) string) []Entry {
	changed := make([]Entry, len(entries))
	for i, e := range entries {
		e.Source, e.Root, e.Projects = change(e.Source), change(e.Root), slices.Clone(e.Projects)
		for n := range e.Projects {
			e.Projects[n].Folder = change(e.Projects[n].Folder)
		}
		changed[i] = e
	}
	return changed
}

// IsComplete reports whether the entry names every kernel that is hollow or missing in its container.
func (e Entry) IsComplete() bool { return e.Asked != nil || e.Added != nil }

// ChangesVerdicts reports whether the container could fare otherwise if it were judged by its bytes alone.
func (e Entry) ChangesVerdicts() bool {
	isLTO := func(c archdb.Code) bool { return c.Kind == archdb.LTO }
	hasGaps := e.Hollow != nil || e.HollowAsAsked != nil || e.Missing != nil
	return e.Rules != nil || e.JIT != nil || hasGaps || slices.ContainsFunc(e.Asked, isLTO)
}

// Lookup finds a container's entry.
type Lookup func(fatbin.Hash) (Entry, bool)

// Index is the Lookup over some entries. Of two for one container, the later counts.
func Index(entries []Entry) Lookup {
	byHash := map[fatbin.Hash]Entry{}
	for _, e := range entries {
		byHash[e.Hash] = e
	}
	return func(hash fatbin.Hash) (Entry, bool) {
		e, ok := byHash[hash]
		return e, ok
	}
}

// Or returns a Lookup that asks another where this one has no entry.
func (l Lookup) Or(other Lookup) Lookup {
	return func(hash fatbin.Hash) (Entry, bool) {
		if e, ok := l(hash); ok {
			return e, true
		}
		return other(hash)
	}
}

const (
	schema  = 1
	maxSize = 256 << 20
)

// CacheFolder, in the user's cache, has a copy of each entry, for objects that a compiler cache brings to another folder.
const CacheFolder = "record"

func cachePath(dir string, hash fatbin.Hash) string { return filepath.Join(dir, string(hash)+".json") }

// Put stores an entry in the user's cache. Each is a file of its own, so any number of shims may write at once.
func Put(e Entry) error {
	dir, err := files.Cache(CacheFolder)
	if err != nil {
		return err
	}
	return Save(cachePath(dir, e.Hash), []Entry{e})
}

// Cached is the Lookup over the user's cache.
func Cached(hash fatbin.Hash) (Entry, bool) {
	dir, exists := files.PeekCache(CacheFolder)
	if !exists {
		return Entry{}, false
	}
	lookup, err := Load(cachePath(dir, hash))
	if err != nil {
		return Entry{}, false
	}
	return lookup(hash)
}

type stored struct {
	Schema     int     `json:"schema"`
	Containers []Entry `json:"containers"`
}

// Encode returns entries as the text that Load reads.
func Encode(entries []Entry) []byte {
	data, _ := json.MarshalIndent(stored{schema, withPaths(entries, text.EscapeBytes)}, "", "  ") // nothing in it can fail
	return append(data, '\n')
}

// Save writes entries to a file that Load reads.
func Save(path string, entries []Entry) error { return files.Write(path, Encode(entries), 0o644) }

// Add puts entries into a saved record, whose own stay. The file keeps its mode, and a link to it stays a link.
func Add(path string, entries []Entry) error {
	all, err := read(path)
	if err != nil {
		return err
	}
	known := Index(all)
	news := list.Filter(entries, func(e Entry) bool { _, isKnown := known(e.Hash); return !isKnown })
	if news == nil {
		return nil
	}
	return files.Overwrite(files.Real(path), bytes.NewReader(Encode(append(all, news...))))
}

// Load reads a saved record.
func Load(path string) (Lookup, error) {
	entries, err := read(path)
	if err != nil {
		return nil, fix.Advise("make one with `archc run --record FILE -- ...`").
			Errorf("cannot read the record %s: %w", path, err)
	}
	return Index(entries), nil
}

func read(path string) ([]Entry, error) {
	var s stored
	data, err := files.ReadRegular(path, maxSize)
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err == nil && (s.Schema != schema || s.Containers == nil) {
		err = errors.New("it is not a record that this archc knows")
	}
	return withPaths(s.Containers, text.UnescapeBytes), err
}
