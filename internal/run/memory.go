package run

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"archc/internal/cache"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/text"
	"archc/plugins"
)

// memory is what the same command made when it last ran. A second run compiles nothing, and nothing else would say
// where its outputs are. It is kept beside the build, with the record.
type memory struct {
	Folders       []string `json:"folders"`
	Outputs       []string `json:"outputs"`
	Intermediates []string `json:"intermediates,omitempty"`
	Links         []string `json:"links,omitempty"`          // that it made to others' libraries
	Installed     []string `json:"installed,omitempty"`      // the distributions' folders of metadata
	From          string   `json:"from,omitempty"`           // where it ran: a site's memory serves all folders
	NeedsCatching bool     `json:"needs_catching,omitempty"` // it goes past the shim without --catch-nvcc
}

// withPaths returns the memory with each path changed.
func (m memory) withPaths(change func(string) string) memory {
	m.Folders = list.Map(m.Folders, change)
	m.Outputs = list.Map(m.Outputs, change)
	m.Intermediates = list.Map(m.Intermediates, change)
	m.Links = list.Map(m.Links, change)
	m.Installed = list.Map(m.Installed, change)
	if m.From != "" {
		m.From = change(m.From)
	}
	return m
}

// installedFrom lists what the command installed when it ran in a folder.
func (m memory) installedFrom(dir string) []string {
	if m.From != dir {
		return nil
	}
	return list.Map(m.Installed, files.Real)
}

// place returns the folder beside which a build's memory and record are kept, and their name there. A tool that builds
// a whole folder has one memory for all its commands.
func (b *Build) place() (dir, name string) {
	dir, name = b.Dir, text.Command(b.Command...)
	for _, s := range b.steps {
		switch {
		case s.Makes == plugins.Anything:
			return b.Dir, text.Command(b.Command...)
		case s.Makes == plugins.InFolder && files.IsDir(s.Folder):
			dir, name = s.Folder, s.Tool
		case s.Makes == plugins.Installs:
			dir = list.FirstOr(b.sitesOf(s), dir)
		case s.Makes == plugins.NewFiles:
			dir = list.FirstOr(list.Filter(s.New, files.IsDir), dir)
		}
	}
	return dir, name
}

func memoryFile(name string) string { return files.Key(name) + ".outputs" }

// cachedMemory is where the memory goes if the build's folder cannot take it.
func (b *Build) cachedMemory(dir string) string {
	return filepath.Join(dir, files.Key(append([]string{b.Dir}, b.Command...)...)+".json")
}

func (b *Build) recall() memory {
	dir, name := b.place()
	data, err := files.ReadRegular(filepath.Join(dir, record.Folder, memoryFile(name)), 1<<26)
	if runs, exists := files.PeekCache(cache.RunsFolder); err != nil && exists {
		data, _ = files.ReadRegular(b.cachedMemory(runs), 1<<26)
	}
	var m memory
	_ = json.Unmarshal(data, &m) // without it, the gate says what it could not find
	return m.withPaths(text.UnescapeBytes).withPaths(func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	})
}

// remember stores the memory, and the entries of what was judged.
func (b *Build) remember(entries []record.Entry) {
	m := b.memory
	m.Folders = list.Distinct(list.Filter(slices.Concat(m.Folders, b.workedIn()), files.IsDir))
	m.Outputs = list.Filter(m.Outputs, files.Exists)
	m.Intermediates, m.From = b.intermediates(), b.Dir
	if len(m.Folders)+len(m.Outputs)+len(m.Installed)+len(entries) == 0 {
		return
	}
	dir, name := b.place()
	if keep(dir, name, m, entries) == nil {
		return
	}
	data, _ := json.Marshal(m.withPaths(text.EscapeBytes)) // it is only strings
	if runs, err := files.Cache(cache.RunsFolder); err == nil {
		_ = files.Write(b.cachedMemory(runs), data, 0o644)
	}
}

// keep writes paths from the folder, so that a copy of the project has a memory of its own.
func keep(dir, name string, m memory, entries []record.Entry) error {
	folder, err := record.MakeFolder(dir)
	if err != nil {
		return err
	}
	data, _ := json.Marshal(m.withPaths(func(path string) string {
		if relative, err := filepath.Rel(dir, path); err == nil {
			return relative
		}
		return path
	}).withPaths(text.EscapeBytes))
	if err := files.Write(filepath.Join(folder, memoryFile(name)), data, 0o644); err != nil || len(entries) == 0 {
		return err
	}
	return record.Keep(dir, name, entries)
}
