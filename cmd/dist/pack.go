package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"archc/internal/release"
)

// packedAt is the time of every member, so that an archive depends on nothing else.
var packedAt = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func tarball(members ...member) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		if err := archive.WriteHeader(&tar.Header{Name: m.name, Mode: int64(m.mode), Size: int64(len(m.data)), ModTime: packedAt}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(m.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return out.Bytes(), err
}

// wheel holds the program as a script, which pip puts beside python. It has no Python code, so any Python 3 will do.
func wheel(p platform, program, readme, notices []byte) (member, error) {
	name, tag := "archc-"+release.Version, "py3-none-manylinux2014_"+p.python
	metadata := fmt.Appendf(nil, "Metadata-Version: 2.1\nName: archc\nVersion: %s\nSummary: %s\nDescription-Content-Type: text/markdown\n\n%s",
		release.Version, release.Summary, readme)
	members := []member{
		{name + ".data/scripts/archc", program, 0o755},
		{name + ".dist-info/METADATA", metadata, 0o644},
		{name + ".dist-info/licenses/" + noticesFile, notices, 0o644},
		{name + ".dist-info/WHEEL", []byte("Wheel-Version: 1.0\nGenerator: archc\nRoot-Is-Purelib: false\nTag: " + tag + "\n"), 0o644},
	}
	record := member{name: name + ".dist-info/RECORD", mode: 0o644}
	for _, m := range members {
		sum := sha256.Sum256(m.data)
		record.data = fmt.Appendf(record.data, "%s,sha256=%s,%d\n", m.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(m.data))
	}
	record.data = fmt.Appendf(record.data, "%s,,\n", record.name)

	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, m := range append(members, record) {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: packedAt}
		header.SetMode(m.mode)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(m.data)
		}
		if err != nil {
			return member{}, err
		}
	}
	err := archive.Close()
	return member{name + "-" + tag + ".whl", out.Bytes(), 0o644}, err
}
