package scan

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/text"
)

// kind is a file's format, as far as scanning has to tell formats apart.
type kind int

const (
	other    kind = iota
	compiled      // of any format that fatbin reads
	script        // may carry an archive
	library       // a static one
	zipFile
	tarFile
	gzipped
	bzipped
	xzipped
	zstded
	unsupported // may hold device code, but cannot be opened
)

func (k kind) isCompression() bool { return gzipped <= k && k <= zstded }

var magics = []struct {
	prefix string
	kind   kind
}{
	{"PK\x03\x04", zipFile},
	{"PK\x05\x06", zipFile},
	{"\x1f\x8b\x08", gzipped},
	{"\xfd7zXZ\x00", xzipped},
	{"\x28\xb5\x2f\xfd", zstded},
	{"#!", script},
	{"7z\xbc\xaf\x27\x1c", unsupported},
	{"Rar!\x1a\x07", unsupported},
	{"\xed\xab\xee\xdb", unsupported}, // rpm
	{"hsqs", unsupported},             // squashfs
}

func sniff(head []byte) kind {
	const tarMagicAt = 257
	hasAt := func(offset int, magic string) bool {
		return bytes.HasPrefix(head[min(offset, len(head)):], []byte(magic))
	}
	switch {
	case fatbin.IsArchive(head):
		return library
	case hasAt(tarMagicAt, "ustar\x00"), hasAt(tarMagicAt, "ustar  \x00"):
		return tarFile
	case fatbin.Sniff(head) != "":
		return compiled
	case hasTarChecksum(head): // the oldest tars have no magic
		return tarFile
	case len(head) > 8 && head[0]&0xf0 == 0x50 && hasAt(1, "\x2a\x4d\x18"): // a skippable frame, as pzstd writes first
		return zstded
	case len(head) > 10 && hasAt(0, "BZh") && hasAt(4, "1AY&SY"):
		return bzipped
	}
	for _, m := range magics {
		if hasAt(0, m.prefix) {
			return m.kind
		}
	}
	return other
}

func kindOf(r *io.SectionReader) kind {
	head, _ := bytesAt(r, 0, fatbin.HeadSize)
	return sniff(head)
}

// hasTarChecksum reports whether a file starts with a tar's header, by the checksum that each header has.
func hasTarChecksum(head []byte) bool {
	const sumAt, sumSize = 148, 8
	if len(head) < tarBlock || head[0] == 0 {
		return false
	}
	written, err := strconv.ParseInt(strings.Trim(string(head[sumAt:][:sumSize]), " \x00"), 8, 64)
	if err != nil {
		return false
	}
	sum := int64(sumSize * ' ')
	for _, b := range slices.Concat(head[:sumAt], head[sumAt+sumSize:tarBlock]) {
		sum += int64(b)
	}
	return written == sum
}

func isText(head []byte) bool { return bytes.IndexByte(head, 0) < 0 }

// binaryName matches the names of files that should be of a known format.
var binaryName = text.Pattern(`\.(so(\.\d+)*|pyd|dll|whl|cubin|fatbin)$`)

// lostContent is an error for a file of no known format whose name says that it should have one. Text is
// left alone, as linker scripts and flattened links are called .so too, unless it is a pointer of Git LFS.
func lostContent(at files.Location, head []byte) error {
	switch name := baseName(at); {
	case !strings.ContainsRune(name, '.'), strings.HasPrefix(name, "._"), !binaryName().MatchString(name):
	case bytes.HasPrefix(head, []byte("version https://git-lfs")):
		return errors.New("it is a Git LFS pointer, not the file itself")
	case len(head) == 0 && archdb.IsMountedDriver(name): // an image made from a container keeps an empty file there
	case len(head) == 0:
		return errors.New("it is empty")
	case strings.HasSuffix(name, ".whl") && isText(head):
		return errors.New("it is text, such as a server's page for an error, and not a wheel")
	case !isText(head) && !isMachO(head) && !bytes.HasPrefix(head, []byte("MZ")):
		return errors.New("its first bytes are not those of a library")
	}
	return nil
}

// isMachO recognises macOS's binaries, which have held no CUDA since 10.2.
func isMachO(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xcf\xfa\xed\xfe")) || bytes.HasPrefix(head, []byte("\xca\xfe\xba\xbe"))
}

func decompress(k kind, r io.Reader) (io.ReadCloser, error) {
	r = bufio.NewReaderSize(r, 256<<10)
	switch k {
	case gzipped:
		return gzip.NewReader(r)
	case bzipped:
		return io.NopCloser(bzip2.NewReader(r)), nil
	case xzipped:
		stream, err := xz.NewReader(r)
		return io.NopCloser(stream), err
	}
	stream, err := zstd.NewReader(r, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return stream.IOReadCloser(), nil
}
