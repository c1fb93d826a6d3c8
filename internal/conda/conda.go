// Package conda tells which conda package a file belongs to, in an environment or in the package's own archive.
package conda

import (
	"encoding/json"
	"io"
	"path"
	"strings"
)

// Package is one build of a conda package.
type Package struct {
	Name, Version string
	Home          string // its environment or archive, which tells it from other copies
	Channel       string // only where that was given with its name; Channels reads an environment's
}

// maxRecord bounds one of conda's files; PyTorch's record is about 5 MB.
const maxRecord = 64 << 20

const (
	recordFolder = "conda-meta"
	indexFile    = "info/index.json"
)

// field reads a record only as far as one of its keys, as nine tenths of it come after those that matter.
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

func fileList(r io.Reader) []string { return field[[]string](r, "files") }

// recorded names a package after its record, NAME-VERSION-BUILD.json.
func recorded(file, home string) *Package {
	parts := strings.Split(strings.TrimSuffix(path.Base(file), ".json"), "-")
	if len(parts) < 3 {
		return &Package{Name: parts[0], Home: home}
	}
	return &Package{Name: strings.Join(parts[:len(parts)-2], "-"), Version: parts[len(parts)-2], Home: home}
}

// packed reads a package's own index, and returns nil for any other JSON.
func packed(r io.Reader, home string) *Package {
	var index struct{ Name, Version string }
	if json.NewDecoder(io.LimitReader(r, maxRecord)).Decode(&index) != nil || index.Name == "" || index.Version == "" {
		return nil
	}
	return &Package{Name: index.Name, Version: index.Version, Home: home}
}
