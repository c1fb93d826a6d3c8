// Package record remembers which source and rules made each container, since a fatbin does not say.
package record

import (
	"encoding/json"
	"errors"
	"path/filepath"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/policy"
	"archc/compiler/fatbin"
)

// Entry is what is known of one container.
type Entry struct {
	Hash   fatbin.Hash         `json:"hash"`
	Source string              `json:"source"`
	Rules  policy.Rules        `json:"rules,omitempty"`
	JIT    []archdb.Capability `json:"jit,omitempty"`    // targets that the toolkit could only serve with PTX
	Hollow []fatbin.Hollow     `json:"hollow,omitempty"` // on added architectures
}

// Lookup finds a container's entry.
type Lookup func(fatbin.Hash) (Entry, bool)

const (
	schema      = 1
	maxSize     = 256 << 20
	cacheFolder = "record"
)

func cachePath(dir string, hash fatbin.Hash) string { return filepath.Join(dir, string(hash)+".json") }

// Put stores an entry in the user's cache. Each is a file of its own, so any number of shims may write at once.
func Put(e Entry) error {
	dir, err := files.Cache(cacheFolder)
	if err != nil {
		return err
	}
	return Save(cachePath(dir, e.Hash), []Entry{e})
}

// Cached is the Lookup over the user's cache.
func Cached(hash fatbin.Hash) (Entry, bool) {
	dir, exists := files.PeekCache(cacheFolder)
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

// Save writes entries to a file that Load reads.
func Save(path string, entries []Entry) error {
	data, err := json.MarshalIndent(stored{schema, append([]Entry{}, entries...)}, "", "  ")
	if err != nil {
		return err
	}
	return files.Write(path, append(data, '\n'), 0o644)
}

// Load reads a saved record.
func Load(path string) (Lookup, error) {
	var s stored
	data, err := files.ReadRegular(path, maxSize)
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err == nil && (s.Schema != schema || s.Containers == nil) {
		err = errors.New("it is not a record that this archc knows")
	}
	if err != nil {
		return nil, fix.Advise("make one with `archc run --record FILE -- ...`").
			Errorf("cannot read the record %s: %w", path, err)
	}
	byHash := map[fatbin.Hash]Entry{}
	for _, e := range s.Containers {
		byHash[e.Hash] = e
	}
	return func(hash fatbin.Hash) (Entry, bool) {
		e, ok := byHash[hash]
		return e, ok
	}, nil
}
