package scan

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/zip"

	"archc/internal/fatbin"
)

// readBehindScript visits the archive or program that a script carries after its last line: a self-extracting
// installer, or a Python zipapp.
func (s *Scanner) readBehindScript(p place, r *io.SectionReader) error {
	const longestScript = 4 << 20            // with a licence or two
	start, _ := bytesAt(r, 0, longestScript) // what cannot be read shows no archive
	if isText(start) {
		return nil
	}
	at := 0
	for line := range bytes.Lines(start) {
		if k := payloadIn(start[at:]); k != other {
			return s.readPayload(p, k, r, int64(at))
		}
		if !isText(line) {
			break
		}
		at += len(line)
	}
	// The lines are over. Some installers pad them to a round size.
	at += max(0, bytes.IndexByte(start[at:], 0))
	return s.readBehindProgram(p, r, int64(at))
}

// readBehindProgram visits an archive at an offset, if one starts there or after some zeros. Signatures and other data
// that is appended to programs are passed over.
func (s *Scanner) readBehindProgram(p place, r *io.SectionReader, offset int64) error {
	if offset == 0 {
		return nil
	}
	const window = 128 << 10
	start, _ := bytesAt(r, offset, window)
	end, _ := bytesAt(r, max(offset, r.Size()-window), window)
	rest := bytes.TrimLeft(start, "\x00")
	k := payloadIn(rest)
	switch {
	case k != other:
	case bytes.Contains(end, []byte(pyInstallerCookie)):
		k = unsupported
	case endsAsZip(r):
		k = zipFile
	default:
		return nil
	}
	return s.readPayload(p, k, r, offset+int64(len(start)-len(rest)))
}

const pyInstallerCookie = "MEI\x0c\x0b\x0a\x0b\x0e"

func endsAsZip(r *io.SectionReader) bool {
	archive, _ := zip.NewReader(r, r.Size())
	return archive != nil && len(archive.File) > 0
}

var errSeveralZips = errors.New(
	"it carries several zips, and archc reads only the last; unpack the others and verify the folder")

// hasEarlierZip reports whether a zip starts at an offset, and is not the one that the file ends with.
func hasEarlierZip(r *io.SectionReader, offset int64) bool {
	const headerSize = 30
	header := make([]byte, headerSize)
	_, _ = r.ReadAt(header, offset)
	archive, _ := zip.NewReader(r, r.Size())
	if archive == nil || !bytes.HasPrefix(header, []byte("PK\x03\x04")) {
		return false
	}
	nameSize, extraSize := le.Uint16(header[26:]), le.Uint16(header[28:])
	return !slices.ContainsFunc(archive.File, func(f *zip.File) bool {
		at, _ := f.DataOffset()
		return at == offset+headerSize+int64(nameSize)+int64(extraSize)
	})
}

// payloadIn is sniff without the kinds that a line of text may be taken for.
func payloadIn(data []byte) kind {
	head := data[:min(len(data), fatbin.HeadSize)]
	switch k := sniff(head); {
	case k == script:
	case k == compiled && !bytes.HasPrefix(head, []byte("\x7fELF")):
	case k == tarFile && !hasTarChecksum(head):
	case k == unsupported && isText(head[:min(len(head), 8)]):
	default:
		return k
	}
	return other
}

// readPayload visits what a script or program carries at an offset. The members of an archive count as members of the
// carrier, and a program as its member "payload".
func (s *Scanner) readPayload(p place, k kind, r *io.SectionReader, offset int64) error {
	if p.depth >= maxDepth {
		return errTooDeep
	}
	p = p.unpacked()
	if k != zipFile { // whose offsets may count from the start of the file
		r = io.NewSectionReader(r, offset, r.Size()-offset)
	} else if hasEarlierZip(r, offset) {
		s.fail(p.at, errSeveralZips)
	}
	if k == compiled {
		s.read(p.inside("payload"), r)
		return nil
	}
	return s.readArchive(p, k, r)
}
