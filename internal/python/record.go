package python

import (
	"bytes"
	"encoding/base64"
	"encoding/csv"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"archc/internal/list"
)

// A distribution lists its files in RECORD, a line of CSV for each: its path from the site, a hash, and its size.

// Records returns the RECORDs that may list what lies under a folder: its own, if it is a site, and its sites',
// if it is a prefix. A distribution may put programs and data anywhere in its prefix.
func Records(dir string) (paths []string) {
	for _, site := range list.Distinct(append(SitesUnder(dir), dir)) {
		entries, _ := os.ReadDir(site)
		for _, e := range entries {
			if e.IsDir() && strings.HasSuffix(e.Name(), ".dist-info") {
				paths = append(paths, filepath.Join(site, e.Name(), "RECORD"))
			}
		}
	}
	return paths
}

var sourceLike = []string{".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh", ".cu", ".cpp", ".txt", ".json", ".md", ".cmake"}

// IsSource reports whether a file's name says that it is text, or Python's bytecode.
func IsSource(name string) bool { return slices.Contains(sourceLike, path.Ext(name)) }

// Listed returns the paths in a RECORD.
func Listed(record []byte) (paths []string) {
	for line := range strings.Lines(string(record)) {
		if path, ok := pathInRow(line); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

func pathInRow(line string) (path string, ok bool) {
	if !strings.HasPrefix(line, `"`) { // far quicker than a reader for each line
		path, _, ok = strings.Cut(line, ",")
		return path, ok
	}
	row, err := csv.NewReader(strings.NewReader(line)).Read()
	return list.FirstOr(row, ""), err == nil
}

// Relist returns a RECORD with another digest and size for one path. Other lines, and the ends of all, stay as they
// are.
func Relist(record []byte, name string, sha256 []byte, size int64) []byte {
	var out bytes.Buffer
	for line := range strings.Lines(string(record)) {
		if listed, ok := pathInRow(line); ok && path.Clean(listed) == path.Clean(name) {
			var row strings.Builder
			hash := "sha256=" + base64.RawURLEncoding.EncodeToString(sha256)
			fields := []string{listed, hash, strconv.FormatInt(size, 10)}
			_ = csv.NewWriter(&row).WriteAll([][]string{fields}) // a Builder does not fail
			line = strings.TrimSuffix(row.String(), "\n") + line[len(strings.TrimRight(line, "\r\n")):]
		}
		out.WriteString(line)
	}
	return out.Bytes()
}
