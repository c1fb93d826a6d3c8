package fatbin

import (
	"bytes"
	"io"
	"iter"
	"path/filepath"
	"strconv"
	"strings"

	"archc/internal/files"
)

const (
	archiveMagic     = "!<arch>\n"
	thinArchiveMagic = "!<thin>\n"
)

// IsArchive reports whether a file is a static library, thin or not.
func IsArchive(head []byte) bool {
	return bytes.HasPrefix(head, []byte(archiveMagic)) || bytes.HasPrefix(head, []byte(thinArchiveMagic))
}

// Member is a file in a static library. A thin library holds only its Name, a path from the library's folder.
type Member struct {
	Name string
	Data *io.SectionReader // nil in a thin library
}

// Members yields a static library's files, and ends with an error if it is damaged. The ar packages for Go
// read streams and know no thin archives; members here are read in place.
func Members(r io.ReaderAt, size int64) iter.Seq2[Member, error] {
	return func(yield func(Member, error) bool) {
		if err := walkArchive(r, size, yield); err != nil {
			yield(Member{}, err)
		}
	}
}

func walkArchive(r io.ReaderAt, size int64, yield func(Member, error) bool) error {
	const maxNames = 256 << 20
	body := span{0, int64(len(archiveMagic))}
	magic, err := body.read(r)
	isThin := string(magic) == thinArchiveMagic
	var longNames []byte
	for at := body.end(); err == nil && at < size; at = body.end() + body.end()%2 {
		var name string
		name, body, err = readMemberHeader(r, at, size, isThin)
		switch {
		case err != nil:
		case name == longNamesTable:
			longNames, err = span{body.offset, min(body.size, maxNames)}.read(r)
		case !isTable(name):
			var m Member
			m.Name, body = memberName(r, name, longNames, body)
			if !isThin {
				m.Data = io.NewSectionReader(r, body.offset, body.size)
			}
			if !yield(m, nil) {
				return nil
			}
		}
	}
	return err
}

const longNamesTable = "//"

// isTable reports whether a member is the archive's own list of symbols or of long names.
func isTable(name string) bool { return name == "/" || name == "/SYM64/" || name == longNamesTable }

// readMemberHeader returns a member's name as its header has it, and where its bytes lie in an archive of some size.
func readMemberHeader(r io.ReaderAt, at, size int64, isThin bool) (name string, body span, err error) {
	const nameEnd, lengthAt, endMarkAt, headerSize = 16, 48, 58, 60
	header, err := span{at, headerSize}.read(r)
	if err != nil {
		return "", body, err
	}
	name = strings.TrimRight(string(header[:nameEnd]), " ")
	length, err := strconv.ParseInt(strings.TrimSpace(string(header[lengthAt:endMarkAt])), 10, 64)
	body = span{at + headerSize, length}
	if isThin && !isTable(name) {
		body.size = 0
	}
	if err != nil || string(header[endMarkAt:]) != "`\n" || !body.fitsIn(size) {
		err = damageAt(at, "a member of the archive is damaged or cut short")
	}
	return name, body, err
}

// memberName resolves a long name: GNU's "/offset" into the table of names, or BSD's "#1/length", which
// takes the start of the body. It also returns the rest of the body.
func memberName(r io.ReaderAt, name string, longNames []byte, body span) (string, span) {
	const longest = 4096
	number, isBSD := strings.CutPrefix(name, "#1/")
	if n, err := strconv.ParseInt(number, 10, 64); isBSD && err == nil && n >= 0 && n <= min(body.size, longest) {
		long, _ := span{body.offset, n}.read(r)
		return strings.TrimRight(string(long), "\x00"), span{body.offset + n, body.size - n}
	}
	number, isGNU := strings.CutPrefix(name, "/")
	if at, err := strconv.Atoi(strings.TrimRight(number, " /")); isGNU && err == nil && at >= 0 && at < len(longNames) {
		long := longNames[at:min(len(longNames), at+longest)]
		if end := bytes.IndexAny(long, "\n\x00"); end >= 0 {
			long = long[:end]
		}
		name = string(long)
	}
	return strings.TrimSuffix(name, "/"), body
}

// Open returns a member's bytes, from the library itself or, if the library at archive is thin, from the member's file.
func (m Member) Open(archive string) (r *io.SectionReader, closeFile func(), err error) {
	if m.Data != nil {
		return m.Data, func() {}, nil
	}
	return files.OpenRegular(m.Path(archive))
}

// Path is where a member of the thin library at archive lies.
func (m Member) Path(archive string) string {
	if filepath.IsAbs(m.Name) {
		return m.Name
	}
	return filepath.Join(filepath.Dir(archive), m.Name)
}
