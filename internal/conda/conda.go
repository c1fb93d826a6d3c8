// Package conda tells which conda package a file belongs to, in an environment or in the package's own archive.
package conda

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"archc/internal/files"
)

// Package is one build of a conda package.
type Package struct {
	Name, Version string
	Home          string // its environment or archive, which tells it from other copies
	IsBuiltHere   bool   // it was installed from conda-build's own output folder
	Channel       string // only if it was given with the name; Channels reads an environment's
}

// maxRecord bounds one of conda's files; PyTorch's record is about 5 MB.
const maxRecord = 64 << 20

const (
	recordFolder = "conda-meta"
	indexFile    = "info/index.json"
)

// field reads a record only as far as one of its keys, as nine tenths of it come after the keys that matter.
func field[T any](r io.Reader, wanted string) (value T) {
	d := json.NewDecoder(io.LimitReader(r, maxRecord))
	if start, _ := d.Token(); start != json.Delim('{') {
		return value
	}
	for key, err := d.Token(); err == nil; key, err = d.Token() {
		if key == wanted {
			_ = d.Decode(&value) // a damaged record says nothing
			break
		}
		if d.Decode(new(json.RawMessage)) != nil {
			break
		}
	}
	return value
}

// fieldIn is field for a record on disk. A record that cannot be opened says nothing.
func fieldIn[T any](record, wanted string) (value T) {
	r, closeFile, err := files.OpenRegular(record)
	if err != nil {
		return value
	}
	defer closeFile()
	return field[T](r, wanted)
}

// recordsIn lists the paths of an environment's records, one for each package.
func recordsIn(prefix string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Join(prefix, recordFolder))
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".json" {
			paths = append(paths, filepath.Join(prefix, recordFolder, e.Name()))
		}
	}
	return paths
}

// recorded names a package after its record, NAME-VERSION-BUILD.json.
func recorded(file, home string) *Package {
	parts := strings.Split(strings.TrimSuffix(filepath.Base(file), ".json"), "-")
	version := len(parts) - 2
	if version < 1 {
		return &Package{Name: parts[0], Home: home}
	}
	return &Package{Name: strings.Join(parts[:version], "-"), Version: parts[version], Home: home}
}

// packed reads a package's own index, and returns nil for any other JSON.
func packed(r io.Reader, home string) *Package {
	var index struct{ Name, Version string }
	if json.NewDecoder(io.LimitReader(r, maxRecord)).Decode(&index) != nil || index.Name == "" || index.Version == "" {
		return nil
	}
	return &Package{Name: index.Name, Version: index.Version, Home: home}
}
