package edit

import (
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/zip"

	"archc/internal/files"
	"archc/internal/patch"
	"archc/internal/verify"
)

// editWheel edits some members of a wheel, and if any changes, writes the new wheel and reads it back.
func (e *editor) editWheel(judged []*verify.File, bytes *io.SectionReader, d *draft) ([]Change, error) {
	w, err := openWheel(e.ctx, bytes)
	if err != nil {
		return nil, err
	}
	defer w.close()
	if _, err := w.record(); err != nil {
		return nil, err
	}
	var changes []Change
	for _, f := range judged {
		at := files.Location{Path: f.Location.Path, Members: f.Location.Members[:1]}
		if zipped := w.members[at.Name()]; zipped != nil && len(f.Location.Members) == 1 {
			c, err := e.editMember(f, w, zipped)
			if err != nil {
				return nil, err
			}
			changes = append(changes, c)
		} else if !slices.ContainsFunc(changes, func(c Change) bool { return c.Location.String() == at.String() }) {
			changes = append(changes, Change{Location: at, Refusals: []patch.Refusal{otherArchive}})
		}
	}
	if len(w.replaced) == 0 {
		return changes, nil
	}
	size, err := w.write(d)
	at := files.Location{Path: judged[0].Location.Path}
	e.wheel = &Change{Location: at, IsEdited: true, Before: bytes.Size(), After: size}
	return changes, err
}

func (e *editor) editMember(f *verify.File, w *wheel, zipped *zip.File) (c Change, err error) {
	out, err := scratchFile()
	if err != nil {
		return c, err
	}
	defer func() { _ = out.Close() }()
	err = w.withUnpacked(zipped, func(file *os.File, size int64) (err error) {
		c, err = e.editBinary(f, io.NewSectionReader(file, 0, size), func() (*os.File, error) { return out, nil })
		return err
	})
	if err != nil || !c.IsEdited || e.DryRun {
		return c, err
	}
	return c, w.replace(zipped, out)
}
