package edit

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
)

// draft is a file that takes the place of another by one rename, so that other links to that one keep it. Until it is
// finished it has no name, where the file system allows that, and then a kill leaves nothing behind. A nil draft does nothing.
type draft struct {
	path   string
	like   fs.FileInfo // whose mode and owner it gets
	isCopy bool        // it is new in its folder, so a crash of the machine cannot lose an old one

	file *os.File
	name string // for the time being
}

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

// linkedDraft is one that is another name for a file.
func linkedDraft(file, path string) (d *draft, err error) {
	d = &draft{path: path, name: hiddenBeside(path)}
	if d.file, err = os.Open(file); err == nil {
		err = os.Link(file, d.name)
	}
	if err != nil {
		d.discard()
	}
	return d, err
}

// finish does all but the rename.
func (d *draft) finish() error {
	if d == nil || d.like == nil {
		return nil
	}
	copyOwner(d.file, d.like)
	_ = d.file.Chmod(d.like.Mode()) // some file systems have no modes
	var err error
	if !d.isCopy {
		err = d.file.Sync()
	}
	if err == nil && d.name == "" {
		d.name = hiddenBeside(d.path)
		err = giveName(d.file, d.name)
	}
	return err
}

func (d *draft) commit() error {
	if d == nil {
		return nil
	}
	file := d.file
	d.file = nil
	if err := file.Close(); err != nil {
		return err
	}
	return os.Rename(d.name, d.path)
}

// discard removes a draft that was not committed.
func (d *draft) discard() {
	if d != nil && d.file != nil {
		_ = d.file.Close()
	}
	if d != nil && d.name != "" {
		_ = os.Remove(d.name)
	}
}
