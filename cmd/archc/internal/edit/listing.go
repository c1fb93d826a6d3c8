package edit

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"errors"
	"hash"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"archc/archdb/files"
	"archc/cmd/archc/internal/survey"
	"archc/plugins/python"
)

// A Python package lists its files in RECORD, a line of CSV for each: its path, a hash, and its size.

// digest is what a RECORD says of a file's contents.
type digest struct {
	hash string
	size int64
}

func digestOf(r io.ReaderAt) (digest, error) {
	h := sha256.New()
	size, err := io.Copy(h, io.NewSectionReader(r, 0, math.MaxInt64))
	return newDigest(h, size), err
}

func newDigest(sum hash.Hash, size int64) digest {
	return digest{"sha256=" + base64.RawURLEncoding.EncodeToString(sum.Sum(nil)), size}
}

// relist returns a RECORD with new digests for the paths that have one. Other lines, and the ends of all, stay as they are.
func relist(listing []byte, digestFor func(path string) (digest, bool)) []byte {
	var out bytes.Buffer
	for line := range strings.Lines(string(listing)) {
		text := strings.TrimRight(line, "\r\n")
		row, err := csv.NewReader(strings.NewReader(text)).Read()
		if err != nil || len(row) != 3 {
			out.WriteString(line)
			continue
		}
		if d, ok := digestFor(row[0]); ok {
			var edited strings.Builder
			_ = csv.NewWriter(&edited).WriteAll([][]string{{row[0], d.hash, strconv.FormatInt(d.size, 10)}}) // a Builder does not fail
			line = strings.TrimSuffix(edited.String(), "\n") + line[len(text):]
		}
		out.WriteString(line)
	}
	return out.Bytes()
}

// recordFor returns the draft of the RECORD that lists an installed file, for its new contents. It is nil if there is no such
// RECORD, or nothing to change in it.
func (e *editor) recordFor(path string, contents io.ReaderAt) (*draft, error) {
	owner := e.owners.Owner(path)
	if owner == nil {
		return nil, nil
	}
	d := &draft{path: filepath.Join(owner.Metadata, "RECORD")}
	listing, err := files.ReadRegular(d.path, python.MaxMetadata)
	if err == nil {
		d.like, err = os.Stat(d.path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	sum, err := digestOf(contents)
	if err != nil {
		return nil, err
	}
	updated := relist(listing, func(name string) (digest, bool) { return sum, filepath.Join(owner.Site, name) == path })
	if bytes.Equal(updated, listing) {
		return nil, nil
	}
	out, err := d.create()
	if err == nil {
		_, err = out.Write(updated)
	}
	if err != nil {
		d.discard()
		return nil, err
	}
	return d, nil
}

// mendRecord completes an earlier edit in place, in case that was killed between the file's rename and its RECORD's.
func (e *editor) mendRecord(f *survey.File, path string, contents io.ReaderAt) error {
	if !f.IsEdited() || f.Location.Members != nil || e.Output != "" {
		return nil
	}
	d, err := e.recordFor(path, contents)
	defer d.discard()
	if err == nil {
		err = d.finish()
	}
	if err == nil {
		err = d.commit()
	}
	return err
}
