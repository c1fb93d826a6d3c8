package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/klauspost/compress/zip"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/patch"
)

// wheel is an open wheel, with new contents for some of its members. All the new contents take one open file.
type wheel struct {
	*zip.Reader
	ctx      context.Context
	members  map[string]*zip.File // by their clean names
	replaced map[string]member    // by their names as the zip has them
	spool    *os.File             // the replaced members' packed contents, one after another
}

// damagedWheel takes an error, or words.
func damagedWheel(cause any) error {
	return patch.Refuse(patch.Damaged, "the wheel is damaged: %v", cause)
}

func openWheel(ctx context.Context, bytes *io.SectionReader) (w *wheel, err error) {
	w = &wheel{ctx: ctx, members: map[string]*zip.File{}, replaced: map[string]member{}}
	if w.Reader, err = zip.NewReader(bytes, bytes.Size()); err != nil {
		return nil, damagedWheel(err)
	}
	for _, zipped := range w.File {
		w.members[path.Clean(zipped.Name)] = zipped
	}
	w.spool, err = files.Scratch()
	return w, err
}

func (w *wheel) close() { _ = w.spool.Close() }

// record finds the wheel's RECORD, and refuses a wheel that cannot be edited.
func (w *wheel) record() (*zip.File, error) {
	named := func(pattern string) []*zip.File {
		return list.Filter(w.File, func(z *zip.File) bool {
			matches, _ := path.Match(pattern, z.Name)
			return matches
		})
	}
	records := named("*.dist-info/RECORD")
	switch {
	case len(records) != 1:
		return nil, damagedWheel("it does not have one RECORD")
	case len(w.members) < len(w.File):
		return nil, damagedWheel("it has two files of one name")
	case len(named("*.dist-info/RECORD.jws")) > 0, len(named("*.dist-info/RECORD.p7s")) > 0:
		return nil, patch.Refuse(patch.Format, "the wheel is signed, and an edit would break its signature").
			Advising("install it, and edit the installed files")
	}
	return records[0], nil
}

// withUnpacked calls use with a member's contents, in a file that it may write to.
func (w *wheel) withUnpacked(zipped *zip.File, use func(file *os.File, size int64) error) error {
	file, err := files.Scratch()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	size, err := w.unzip(file, zipped)
	if err != nil {
		return err
	}
	return use(file, size)
}

// unzip tells a damaged member from a failure to write it.
func (w *wheel) unzip(to io.Writer, zipped *zip.File) (int64, error) {
	r, err := zipped.Open()
	if err != nil {
		return 0, damagedWheel(err)
	}
	size, err := io.Copy(to, stoppable{w.ctx, r})
	if _, isOfDisk := errors.AsType[*fs.PathError](err); err != nil && !isOfDisk && w.ctx.Err() == nil {
		err = damagedWheel(fmt.Errorf("%s: %w", zipped.Name, err))
	}
	return size, cmp.Or(err, r.Close())
}

// stoppable is a reader that fails once its context has ended.
type stoppable struct {
	ctx context.Context
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := context.Cause(s.ctx); err != nil {
		return 0, err
	}
	return s.Reader.Read(p)
}
