package edit

import (
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/zip"

	"archc/internal/files"
	"archc/internal/verify"
)

// editWheel edits a job's members of a wheel. If any changes, it writes the new wheel and reads it back.
func (e *editor) editWheel(d *draft, j job) (o Outcome, err error) {
	w, err := openWheel(e.ctx, d.source.bytes())
	if err != nil {
		return o, err
	}
	defer w.close()
	if _, err := w.record(); err != nil {
		return o, err
	}
	onDisk := files.Location{Path: j.name}
	for _, f := range j.judged {
		at := onDisk.Inside(f.Location.Members[0])
		switch zipped := w.members[at.Name()]; {
		case zipped != nil && len(f.Location.Members) == 1:
			c, err := e.editMember(f, w, zipped)
			if err != nil {
				return o, err
			}
			o.Changes = append(o.Changes, c)
		case !slices.ContainsFunc(o.Changes, func(c Change) bool { return c.path() == at.String() }):
			o.Changes = append(o.Changes, givenUp(at, errOtherArchive)) // once for all that the member holds
		}
	}
	if len(w.replaced) == 0 {
		return o, nil
	}
	size, err := w.write(d)
	o.Wheels = []Change{{Location: onDisk, Before: d.source.info.Size(), After: size}}
	return o, err
}

func (e *editor) editMember(f *verify.File, w *wheel, zipped *zip.File) (c Change, err error) {
	out, err := files.Scratch()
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
