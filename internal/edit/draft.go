package edit

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"time"

	"archc/internal/files"
	"archc/internal/text"
)

// draft is a file that takes the place of another by one rename, so that other links to that one keep it. Until just
// before that it has no name, where the file system allows it, and then a kill leaves nothing behind.
type draft struct {
	path      string
	like      attributes // which it gets
	isCopy    bool       // its original stays, so it may lack attributes
	keepsTime bool

	file *os.File
	name string   // for the time being
	lost []string // the attributes that a copy lacks
}

var hiddenName = text.Pattern(`^\.archc-[A-Z2-7]{26,}$`)

func hiddenBeside(path string) string {
	return filepath.Join(filepath.Dir(path), ".archc-"+rand.Text())
}

func (d *draft) create() (_ *os.File, err error) {
	if err := os.MkdirAll(filepath.Dir(d.path), 0o777); err != nil {
		return nil, err
	}
	if d.file, err = createNameless(d.path); err != nil { // as on NFS
		d.name = hiddenBeside(d.path)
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

// share makes the draft another name of a finished file, or else, as on another file system, a copy of it.
func (d *draft) share(finished string) error {
	file, err := os.Open(finished)
	if err != nil {
		return err
	}
	if name := hiddenBeside(d.path); os.Link(finished, name) == nil {
		d.file, d.name = file, name
		return nil
	}
	defer func() { _ = file.Close() }()
	if err := d.fill(file); err != nil {
		return err
	}
	return d.finish()
}

// finish follows the last write.
func (d *draft) finish() error {
	if d.lost = d.like.giveTo(d.file, d.isCopy); len(d.lost) > 0 && !d.isCopy {
		return wouldLose(filepath.Base(d.path), d.lost)
	}
	if !files.Exists(d.path) { // then a crash of the machine cannot lose an old file
		return nil
	}
	return d.file.Sync()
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

func (d *draft) closeUnderName() error {
	if d.name == "" {
		d.name = hiddenBeside(d.path)
		if err := giveName(d.file, d.name); err != nil {
			return err
		}
	}
	file := d.file
	d.file = nil
	if err := file.Close(); err != nil || !d.keepsTime {
		return err
	}
	return os.Chtimes(d.name, time.Time{}, d.like.info.ModTime())
}

// discard removes a draft that was not committed.
func (d *draft) discard() {
	if d.file != nil {
		_ = d.file.Close()
	}
	if d.name != "" {
		_ = os.Remove(d.name)
	}
}
