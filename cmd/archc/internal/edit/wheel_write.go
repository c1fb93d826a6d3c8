package edit

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"

	"archc/archdb/fix"
	"archc/cmd/archc/internal/patch"
	"archc/plugins/python"
)

// writeWheel copies a wheel with some members replaced, and its RECORD true. It returns the new size.
func (e *editor) writeWheel(wheel *zip.Reader, listing *zip.File, edited map[string]member, d *draft) (int64, error) {
	if listing.UncompressedSize64 > python.MaxMetadata {
		return 0, damagedWheel(errors.New("its RECORD is too long"))
	}
	var old bytes.Buffer
	if _, err := e.unzip(&old, listing); err != nil {
		return 0, err
	}
	relisted := member{ReaderAt: bytes.NewReader(relist(old.Bytes(), func(name string) (digest, bool) {
		m, ok := edited[name]
		return m.digest, ok
	}))}
	relisted.digest, _ = digestOf(relisted) // it is in memory
	edited[listing.Name] = relisted

	out, err := d.create()
	if err != nil {
		return 0, err
	}
	w := zip.NewWriter(out)
	const asTightAsZlib = 8 // as wheels are usually packed
	w.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, asTightAsZlib) })
	for _, zipped := range wheel.File {
		if err := e.addMember(w, zipped, edited); err != nil {
			return 0, err
		}
	}
	if err := cmp.Or(w.SetComment(wheel.Comment), w.Close()); err != nil {
		return 0, err
	}
	size, err := out.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	return size, e.readWheelBack(io.NewSectionReader(out, 0, size), edited)
}

// addMember keeps a member's name, mode and time. One that is not edited is not packed again.
func (e *editor) addMember(w *zip.Writer, zipped *zip.File, edited map[string]member) error {
	header := zipped.FileHeader
	header.Extra = nil // it may hold the old sizes and offset
	m, isEdited := edited[zipped.Name]
	if isEdited || strings.HasSuffix(zipped.Name, "/") { // a folder may have the two bytes that deflate makes of nothing
		to, err := w.CreateHeader(&header)
		if err == nil && isEdited {
			_, err = io.Copy(to, stoppable{e.ctx, io.NewSectionReader(m, 0, m.size)})
		}
		return err
	}
	from, err := zipped.OpenRaw()
	if err != nil {
		return damagedWheel(err)
	}
	to, err := w.CreateRaw(&header)
	if err == nil {
		_, err = io.Copy(to, stoppable{e.ctx, from})
	}
	return err
}

// readWheelBack unpacks every member, which checks its CRC, and holds the edited ones against their digests.
func (e *editor) readWheelBack(bytes *io.SectionReader, edited map[string]member) error {
	wheel, err := zip.NewReader(bytes, bytes.Size())
	if err != nil {
		return err
	}
	for _, zipped := range wheel.File {
		h := sha256.New()
		size, err := e.unzip(h, zipped)
		if err != nil {
			return err
		}
		if m, isEdited := edited[zipped.Name]; isEdited && m.digest != newDigest(h, size) {
			return patch.Refuse(patch.NotTheSame, fix.Fix{}, "the new wheel's %s is not what was written", zipped.Name)
		}
	}
	return nil
}
