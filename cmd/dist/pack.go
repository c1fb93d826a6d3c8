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

// tarball packs some files into name.tar.gz, in a folder of that name.
func tarball(name string, members ...file) (file, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		header := &tar.Header{
			Name:    name + "/" + m.name,
			Mode:    int64(m.mode),
			Size:    int64(len(m.data)),
			ModTime: packedAt,
		}
		if err := archive.WriteHeader(header); err != nil {
			return file{}, err
		}
		if _, err := archive.Write(m.data); err != nil {
			return file{}, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return plainFile(name+".tar.gz", out.Bytes()), err
}

// The formats of a wheel's METADATA and WHEEL.
const (
	metadataFormat = `Metadata-Version: 2.1
Name: archc
Version: %s
Summary: %s
Description-Content-Type: text/markdown

%s`
	wheelFormat = "Wheel-Version: 1.0\nGenerator: archc\nRoot-Is-Purelib: false\nTag: %s\n"
)

// wheel holds the programs as scripts, which pip puts beside python. It has no Python code, so any Python 3 will do.
func wheel(p platform, programs []file, readme, notices []byte) (file, error) {
	const name = "archc-" + release.Version
	const info = name + ".dist-info/"
	tag := "py3-none-manylinux2014_" + p.python
	var members []file
	for _, program := range programs {
		members = append(members, programFile(name+".data/scripts/"+program.name, program.data))
	}
	members = append(members,
		plainFile(info+"METADATA", fmt.Appendf(nil, metadataFormat, release.Version, release.Summary, readme)),
		plainFile(info+"licenses/"+noticesFile, notices),
		plainFile(info+"WHEEL", fmt.Appendf(nil, wheelFormat, tag)),
	)
	var record []byte
	for _, m := range members {
		sum := sha256.Sum256(m.data)
		encoded := base64.RawURLEncoding.EncodeToString(sum[:])
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", m.name, encoded, len(m.data))
	}
	record = append(record, info+"RECORD,,\n"...)

	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, m := range append(members, plainFile(info+"RECORD", record)) {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: packedAt}
		header.SetMode(m.mode)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(m.data)
		}
		if err != nil {
			return file{}, err
		}
	}
	err := archive.Close()
	return plainFile(name+"-"+tag+".whl", out.Bytes()), err
}
