package edit

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"archc/internal/files"
	"archc/internal/patch"
)

// draft is a file that takes a place by one rename, so that other hard links to the old file there keep it.
//
// It gives more than files.Replace does, as it is for the user's own files. It gets all the attributes of an original.
// It has no name until just before the rename, where the file system allows that, so a kill leaves nothing behind. And
// several drafts can be committed together.
type draft struct {
	path      string   // the place
	source    original // which it is made from
	isCopy    bool     // the source stays, so the draft may lack some of its attributes
	keepsTime bool

	file *os.File // nil until it is created
	name string   // the hidden one, once it has one
	lost []string // the attributes that a finished copy lacks
}

// newDraft opens the source of a draft, and creates nothing yet. The caller discards the draft.
func newDraft(from, to string) (*draft, error) {
	source, err := openOriginal(from)
	return &draft{path: to, source: source}, err
}

// discard closes the source, and removes all that is left of the draft under its hidden name.
func (d *draft) discard() {
	d.source.close()
	_ = d.file.Close() // a nil file only returns an error
	if d.name != "" {
		_ = os.Remove(d.name)
	}
}

func (d *draft) create() (_ *os.File, err error) {
	if err := os.MkdirAll(filepath.Dir(d.path), 0o777); err != nil {
		return nil, err
	}
	if d.file, err = createNameless(d.path); err != nil { // as on NFS
		d.name = files.DraftName(d.path)
		d.file, err = os.OpenFile(d.name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	}
	return d.file, err
}

// fill creates the draft with some contents.
func (d *draft) fill(contents io.Reader) error {
	out, err := d.create()
	if err == nil {
		_, err = io.Copy(out, contents)
	}
	return err
}

// finish follows the last write. It refuses to replace a file by one that lacks any of its attributes.
func (d *draft) finish() error {
	if d.lost = d.source.giveTo(d.file, d.isCopy); len(d.lost) > 0 && !d.isCopy {
		const format = "%s would lose %s, which you may not set"
		return patch.Refuse(patch.Attributes, format, filepath.Base(d.path), strings.Join(d.lost, " and ")).
			Advising("run it as the file's owner or as root, or write a copy with -o")
	}
	if !files.Exists(d.path) { // then a crash of the machine cannot lose an old file
		return nil
	}
	return d.file.Sync()
}

// finishWith creates the draft with all its contents, and finishes it.
func (d *draft) finishWith(contents io.Reader) error {
	if err := d.fill(contents); err != nil {
		return err
	}
	return d.finish()
}

// share finishes the draft as a hard link to a finished file, or else, as on another file system, as a copy of it.
func (d *draft) share(finished string) error {
	file, err := os.Open(finished)
	if err != nil {
		return err
	}
	if name := files.DraftName(d.path); os.Link(finished, name) == nil {
		d.file = file
		d.name = name
		return nil
	}
	defer func() { _ = file.Close() }()
	return d.finishWith(file)
}

// commit puts finished drafts in their places. All that can fail for want of space comes before the first rename.
func commit(drafts ...*draft) error {
	for _, d := range drafts {
		if err := d.closeUnderName(); err != nil {
			return err
		}
	}
	for _, d := range drafts {
		if err := os.Rename(d.name, d.path); err != nil {
			return err
		}
	}
	return nil
}

// closeUnderName gives the draft its hidden name if it has none yet, and closes it.
func (d *draft) closeUnderName() error {
	if d.name == "" {
		d.name = files.DraftName(d.path)
		if err := giveName(d.file, d.name); err != nil {
			return err
		}
	}
	if err := d.file.Close(); err != nil || !d.keepsTime {
		return err
	}
	return os.Chtimes(d.name, time.Time{}, d.source.info.ModTime())
}
