package run

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"archc/archdb/files"
	"archc/archdb/list"
)

// memory is what the same command did when it last ran in the same folder. A script's second run compiles
// nothing, and nothing else would say where it builds.
type memory struct {
	Folders []string `json:"folders"`
	Outputs []string `json:"outputs"`
	path    string
}

func recall(dir string, command []string) memory {
	var m memory
	if cache, err := files.Cache("runs"); err == nil {
		m.path = filepath.Join(cache, files.Key(append([]string{dir}, command...)...)+".json")
		data, _ := files.ReadRegular(m.path, 1<<26)
		_ = json.Unmarshal(data, &m) // it is only a hint
	}
	return m
}

func (b *Build) remember() {
	m := b.memory
	m.Folders = list.Distinct(list.Filter(slices.Concat(m.Folders, b.workedIn()), files.IsDir))
	if data, err := json.Marshal(m); err == nil && m.path != "" && len(m.Folders)+len(m.Outputs) > 0 {
		_ = files.Write(m.path, data, 0o644)
	}
}
