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
	const headerSize, maxNames = 60, 256 << 20
	return func(yield func(Member, error) bool) {
		magic, err := readAt(r, 0, int64(len(archiveMagic)))
		thin := string(magic) == thinArchiveMagic
		var names []byte
		for at := int64(len(archiveMagic)); err == nil && at < size; at += at % 2 {
			var header []byte
			if header, err = readAt(r, at, headerSize); err != nil {
				break
			}
			name := strings.TrimRight(string(header[:16]), " ")
			length, badLength := strconv.ParseInt(strings.TrimSpace(string(header[48:58])), 10, 64)
			table := name == "/" || name == "//" || name == "/SYM64/"
			body := span{at + headerSize, length}
			if thin && !table {
				body.size = 0
			}
			if badLength != nil || string(header[58:]) != "`\n" || body.size < 0 || body.end() > size {
				err = &FormatError{at, "a member of the archive is damaged or cut short"}
				break
			}
			at = body.end()
			if table {
				if name == "//" {
					names, err = readAt(r, body.offset, min(body.size, maxNames))
				}
				continue
			}
			m := Member{Name: memberName(r, name, names, &body)}
			if !thin {
				m.Data = io.NewSectionReader(r, body.offset, body.size)
			}
			if !yield(m, nil) {
				return
			}
		}
		if err != nil {
			yield(Member{}, err)
		}
	}
}

// memberName resolves a long name: GNU's "/offset" into the table of names, or BSD's "#1/length", which
// takes the start of the body.
func memberName(r io.ReaderAt, name string, names []byte, body *span) string {
	const longest = 4096
	if n, err := strconv.ParseInt(strings.TrimPrefix(name, "#1/"), 10, 64); err == nil && name[0] == '#' && n >= 0 && n <= min(body.size, longest) {
		long, _ := readAt(r, body.offset, n)
		*body = span{body.offset + n, body.size - n}
		return strings.TrimRight(string(long), "\x00")
	}
	if at, err := strconv.Atoi(strings.TrimRight(strings.TrimPrefix(name, "/"), " /")); err == nil && name[0] == '/' && at >= 0 && at < len(names) {
		long := names[at:min(len(names), at+longest)]
		if end := bytes.IndexAny(long, "\n\x00"); end >= 0 {
			long = long[:end]
		}
		name = string(long)
	}
	return strings.TrimSuffix(name, "/")
}

// Open returns a member's bytes: those in the library, or for the thin library at archive, those of its file.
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
