package edit

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"

	"archc/internal/patch"
	"archc/internal/python"
)

// member is the new contents of a wheel's file. PyPI refuses a member whose sizes come behind it, in a data descriptor,
// as they do from zip's CreateHeader. So new contents are packed first, and every member is written raw.
type member struct {
	digest
	crc    uint32
	packed *io.SectionReader
}

// replace packs new contents for a member, by the method of the old.
func (w *wheel) replace(zipped *zip.File, contents io.ReaderAt) error {
	start, err := w.spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	var packer io.Writer = w.spool
	flush := func() error { return nil }
	if zipped.Method == zip.Deflate {
		const asTightAsZlib = 8                                // as wheels are usually packed
		deflater, _ := flate.NewWriter(w.spool, asTightAsZlib) // the level is valid
		packer = deflater
		flush = deflater.Close
	}
	sum, crc := sha256.New(), crc32.NewIEEE()
	whole := stoppable{w.ctx, io.NewSectionReader(contents, 0, math.MaxInt64)}
	size, err := io.Copy(io.MultiWriter(packer, sum, crc), whole)
	if err := cmp.Or(err, flush()); err != nil {
		return err
	}
	end, err := w.spool.Seek(0, io.SeekCurrent)
	packed := io.NewSectionReader(w.spool, start, end-start)
	w.replaced[zipped.Name] = member{digest: newDigest(sum, size), crc: crc.Sum32(), packed: packed}
	return err
}

// write creates a draft with the new wheel, whose RECORD is true, and reads it back. It returns the new size.
func (w *wheel) write(d *draft) (int64, error) {
	if err := w.relist(); err != nil {
		return 0, err
	}
	out, err := d.create()
	if err != nil {
		return 0, err
	}
	to := zip.NewWriter(out)
	for _, zipped := range w.File {
		if err := w.addMember(to, zipped); err != nil {
			return 0, err
		}
	}
	if err := cmp.Or(to.SetComment(w.Comment), to.Close()); err != nil {
		return 0, err
	}
	size, err := out.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	return size, w.readBack(io.NewSectionReader(out, 0, size))
}

// relist replaces RECORD by one with the digests of the replaced members.
func (w *wheel) relist() error {
	zipped, err := w.record()
	if err != nil {
		return err
	}
	if zipped.UncompressedSize64 > python.MaxMetadata {
		return damagedWheel("its RECORD is too long")
	}
	var old bytes.Buffer
	if _, err := w.unzip(&old, zipped); err != nil {
		return err
	}
	record := old.Bytes()
	for name, m := range w.replaced {
		record = python.Relist(record, name, m.sum[:], m.size)
	}
	return w.replace(zipped, bytes.NewReader(record))
}

// addMember keeps a member's name, mode and times. One that is not replaced is not packed again.
func (w *wheel) addMember(to *zip.Writer, zipped *zip.File) error {
	const hasDataDescriptor = 0x8
	header := zipped.FileHeader
	header.Flags &^= hasDataDescriptor
	header.Extra = lastingExtras(header.Extra)
	packed, err := zipped.OpenRaw()
	if err != nil {
		return damagedWheel(err)
	}
	if m, isReplaced := w.replaced[zipped.Name]; isReplaced {
		header.CRC32 = m.crc
		header.UncompressedSize64 = uint64(m.size)
		header.CompressedSize64 = uint64(m.packed.Size())
		packed = m.packed
	} else if strings.HasSuffix(zipped.Name, "/") { // a folder may have the two bytes that deflate makes of nothing
		header.Method = zip.Store
		header.CRC32, header.UncompressedSize64, header.CompressedSize64 = 0, 0, 0
		packed = bytes.NewReader(nil)
	}
	raw, err := to.CreateRaw(&header)
	if err == nil {
		_, err = io.Copy(raw, stoppable{w.ctx, packed})
	}
	return err
}

// lastingExtras returns a member's extra fields, such as its exact time, each once. It leaves out ZIP64's, which holds
// the old sizes and offset, and which the writer adds where it is needed.
func lastingExtras(extra []byte) (kept []byte) {
	const zip64, headerSize = 1, 4
	isDone := map[uint16]bool{zip64: true}
	for len(extra) >= headerSize {
		id := binary.LittleEndian.Uint16(extra)
		size := headerSize + int(binary.LittleEndian.Uint16(extra[2:]))
		if size > len(extra) {
			break
		}
		if !isDone[id] {
			kept = append(kept, extra[:size]...)
		}
		isDone[id] = true
		extra = extra[size:]
	}
	return kept
}

// readBack unpacks every member of the new wheel, which checks its CRC, and holds the replaced ones against their
// digests.
func (w *wheel) readBack(bytes *io.SectionReader) error {
	written, err := zip.NewReader(bytes, bytes.Size())
	if err != nil {
		return err
	}
	for _, zipped := range written.File {
		h := sha256.New()
		size, err := w.unzip(h, zipped)
		if err != nil {
			return err
		}
		if m, isReplaced := w.replaced[zipped.Name]; isReplaced && m.digest != newDigest(h, size) {
			return patch.Refuse(patch.NotTheSame, "the new wheel's %s is not what was written", zipped.Name)
		}
	}
	return nil
}
