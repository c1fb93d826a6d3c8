package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

const (
	schema  = 1
	maxSize = 256 << 20
)

// CacheFolder, in the user's cache, has a copy of each entry, for objects that a compiler cache brings to another
// folder.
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

// IsCachedSince reports whether any shim of this user has made a container since some time.
func IsCachedSince(hash fatbin.Hash, since time.Time) bool {
	dir, exists := files.PeekCache(CacheFolder)
	info, err := os.Stat(cachePath(dir, hash))
	return exists && err == nil && !info.ModTime().Before(since)
}

// stored is a record's file.
type stored struct {
	Schema     int     `json:"schema"`
	Containers []Entry `json:"containers"`
}

// Encode returns entries as the text that Load reads.
func Encode(entries []Entry) []byte {
	file := stored{Schema: schema, Containers: withPaths(entries, text.EscapeBytes)}
	data, _ := json.MarshalIndent(file, "", "  ") // nothing in it can fail
	return append(data, '\n')
}

// Save writes entries to a file that Load reads.
func Save(path string, entries []Entry) error { return files.Write(path, Encode(entries), 0o644) }

// Add puts new entries into a saved record, and leaves the entries that it has. The file keeps its mode, and a link to
// it stays a link.
func Add(path string, entries []Entry) error {
	all, err := read(path)
	if err != nil {
		return err
	}
	known := Index(all)
	fresh := list.Filter(entries, func(e Entry) bool {
		_, isKnown := known(e.Hash)
		return !isKnown
	})
	if len(fresh) == 0 {
		return nil
	}
	return files.Overwrite(files.Real(path), bytes.NewReader(Encode(append(all, fresh...))))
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
	isRecord := s.Schema == schema && s.Containers != nil // an empty record has the key too, and other JSON lacks it
	if err == nil && !isRecord {
		err = errors.New("it is not a record that this archc knows")
	}
	return withPaths(s.Containers, text.UnescapeBytes), err
}
