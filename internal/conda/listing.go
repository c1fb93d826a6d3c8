package conda

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"strconv"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// Listings returns the files in which conda keeps the digests of what lies under a folder: the records of an
// environment, or the list of an unpacked package.
func Listings(dir string) []string {
	paths := recordsIn(dir)
	own := filepath.Join(dir, "info", "paths.json")
	if files.Exists(own) && files.Exists(filepath.Join(dir, indexFile)) {
		paths = append(paths, own)
	}
	return paths
}

// listed is what a listing says of one file.
type listed struct {
	Path        string `json:"_path"`
	Packed      string `json:"sha256"`
	Installed   string `json:"sha256_in_prefix"`
	Placeholder string `json:"prefix_placeholder"` // which conda replaces with the environment's path
}

// entriesOf returns no entries for a damaged listing. Only the records of an environment have them under paths_data.
func entriesOf[T any](listing []byte) (entries []T, isOfEnvironment bool) {
	var all struct {
		Paths []T
		Data  struct{ Paths []T } `json:"paths_data"`
	}
	if json.Unmarshal(listing, &all) != nil {
		return nil, false
	}
	return append(all.Paths, all.Data.Paths...), len(all.Data.Paths) > 0
}

// Listed returns the paths in a listing.
func Listed(listing []byte) []string {
	entries, _ := entriesOf[listed](listing)
	return list.Map(entries, func(e listed) string { return e.Path })
}

var digestField = text.Pattern(`("(sha256|sha256_in_prefix|size_in_bytes)"\s*:\s*)(?:"[0-9a-fA-F]*"|\d+)`)

// Relist returns a listing with another digest and size for one path. Every other byte stays.
func Relist(listing []byte, path string, sha256 []byte, size int64) []byte {
	entries, isOfEnvironment := entriesOf[json.RawMessage](listing)
	for _, raw := range entries {
		var e listed
		if json.Unmarshal(raw, &e) != nil || e.Path != path {
			continue
		}
		// Where conda changed the file as it installed it, sha256 is that of the file in the package, and stays so.
		wasChanged := e.Placeholder != "" || cmp.Or(e.Installed, e.Packed) != e.Packed
		updated := digestField().ReplaceAllFunc(raw, func(field []byte) []byte {
			m := digestField().FindStringSubmatch(string(field))
			switch start, key := m[1], m[2]; {
			case key == "size_in_bytes":
				return strconv.AppendInt([]byte(start), size, 10)
			case key == "sha256" && isOfEnvironment && wasChanged:
				return field
			default:
				return strconv.AppendQuote([]byte(start), hex.EncodeToString(sha256))
			}
		})
		listing = bytes.Replace(listing, raw, updated, 1)
	}
	return listing
}
