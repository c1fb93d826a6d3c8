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
	"slices"

	"github.com/klauspost/compress/zip"

	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/cmd/archc/internal/patch"
	"archc/cmd/archc/internal/survey"
)

// member is a wheel's file with new contents.
type member struct {
	io.ReaderAt
	digest
}

func damagedWheel(cause error) error {
	return patch.Refuse(patch.Damaged, patch.GetItAgain, "the wheel is damaged: %v", cause)
}

// editWheel edits some members of a wheel, and if any changes, writes the new wheel and reads it back.
func (e *editor) editWheel(judged []*survey.File, bytes *io.SectionReader, d *draft) ([]Change, error) {
	wheel, err := zip.NewReader(bytes, bytes.Size())
	if err != nil {
		return nil, damagedWheel(err)
	}
	listing, err := listingOf(wheel)
	if err != nil {
		return nil, err
	}
	var changes []Change
	edited := map[string]member{}
	for _, f := range judged {
		zipped, ok := list.Find(wheel.File, func(z *zip.File) bool { return path.Clean(z.Name) == f.Location.Members[0] })
		if !ok || len(f.Location.Members) > 1 {
			inner := files.Location{Path: f.Location.Path, Members: f.Location.Members[:1]}
			if !slices.ContainsFunc(changes, func(c Change) bool { return c.Location.String() == inner.String() }) {
				changes = append(changes, Change{Location: inner, Refusals: []patch.Refusal{otherArchive}})
			}
			continue
		}
		out, err := e.scratchFile()
		if err != nil {
			return nil, err
		}
		defer func() { _ = out.Close() }()
		c, err := e.editMember(f, zipped, out)
		if err == nil && c.IsEdited && !e.DryRun {
			m := member{ReaderAt: out}
			m.digest, err = digestOf(out)
			edited[zipped.Name] = m
		}
		if err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	if len(edited) == 0 {
		return changes, nil
	}
	size, err := e.writeWheel(wheel, listing, edited, d)
	if err == nil {
		e.Wheels = append(e.Wheels, Change{Location: files.Location{Path: judged[0].Location.Path}, IsEdited: true, Before: bytes.Size(), After: size})
	}
	return changes, err
}

// listingOf finds a wheel's RECORD.
func listingOf(wheel *zip.Reader) (*zip.File, error) {
	named := func(pattern string) []*zip.File {
		return list.Filter(wheel.File, func(z *zip.File) bool { matches, _ := path.Match(pattern, z.Name); return matches })
	}
	names := text.Map(wheel.File, func(z *zip.File) string { return path.Clean(z.Name) })
	listings := named("*.dist-info/RECORD")
	switch {
	case len(listings) != 1:
		return nil, damagedWheel(errors.New("it does not have one RECORD"))
	case len(list.Distinct(names)) < len(names):
		return nil, damagedWheel(errors.New("it has two files of one name"))
	case named("*.dist-info/RECORD.jws") != nil || named("*.dist-info/RECORD.p7s") != nil:
		return nil, patch.Refuse(patch.Format, fix.Advise("install it, and edit the installed files"), "the wheel is signed, and an edit would break its signature")
	}
	return listings[0], nil
}

// scratchFile has no name, so it goes when it is closed.
func (e *editor) scratchFile() (*os.File, error) {
	f, err := os.CreateTemp(e.scratch, "member-")
	if err == nil {
		_ = os.Remove(f.Name()) // or else it goes with its folder
	}
	return f, err
}

func (e *editor) editMember(f *survey.File, zipped *zip.File, out *os.File) (Change, error) {
	unpacked, err := e.scratchFile()
	if err != nil {
		return Change{}, err
	}
	defer func() { _ = unpacked.Close() }()
	size, err := e.unzip(unpacked, zipped)
	if err != nil {
		return Change{}, err
	}
	return e.editBinary(f, io.NewSectionReader(unpacked, 0, size), func() (*os.File, error) { return out, nil })
}

// unzip tells a damaged member from a failure to write it.
func (e *editor) unzip(to io.Writer, zipped *zip.File) (int64, error) {
	r, err := zipped.Open()
	if err != nil {
		return 0, damagedWheel(err)
	}
	size, err := io.Copy(to, stoppable{e.ctx, r})
	if _, isOfDisk := errors.AsType[*fs.PathError](err); err != nil && !isOfDisk && e.ctx.Err() == nil {
		err = damagedWheel(fmt.Errorf("%s: %w", zipped.Name, err))
	}
	return size, cmp.Or(err, r.Close())
}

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
