package edit

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"archc/internal/files"
	"archc/internal/fix"
)

// original is a file or folder that is open to be read, with its attributes.
type original struct {
	file     *os.File
	info     fs.FileInfo
	extended map[string][]byte // capabilities and ACLs are among these
	isLinked bool              // it was opened through a link
}

func openOriginal(path string) (o original, err error) {
	if o.file, err = os.Open(path); err != nil {
		return o, err
	}
	o.isLinked = files.IsLink(path)
	if o.info, err = o.file.Stat(); err == nil {
		o.extended, err = readExtended(o.file)
	}
	if err != nil {
		o.close()
	}
	return o, err
}

func (o original) close() { _ = o.file.Close() }

func (o original) bytes() *io.SectionReader { return io.NewSectionReader(o.file, 0, o.info.Size()) }

var errChanged = errors.New("it changed while it was being edited")

// checkUnchanged fails if the file has been written or replaced since it was opened.
func (o original) checkUnchanged() error {
	now, err := os.Stat(o.file.Name())
	if err != nil {
		return err
	}
	if !os.SameFile(now, o.info) || stampOf(now) != stampOf(o.info) {
		return fix.Advise("try again when nothing else writes it").Errorf("%w", errChanged)
	}
	return nil
}

// stamp changes when a file is written.
type stamp struct{ size, modified int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// giveTo gives f the original's attributes as far as the user may, and names what is lost. It comes after the last
// write, since a write, like a change of owner, takes capabilities and setuid bits away.
func (o original) giveTo(f *os.File, isCopy bool) (lost []string) {
	files.CopyOwner(f, o.info)
	hasOwner, hasGroup := isOwnedLike(f, o.info)
	mode, lost := modeFor(o.info.Mode(), hasOwner, hasGroup, isCopy || o.isLinked)
	for _, name := range writeExtended(f, o.extended) {
		lost = append(lost, "the attribute "+name)
	}
	_ = f.Chmod(mode) // some file systems have no modes
	return lost
}

// modeFor returns the mode of a new file, and what it loses without the owner or the group of the old one. A copy's
// owner and group are no loss. A program never comes to run with the rights of somebody else than before.
func modeFor(mode fs.FileMode, hasOwner, hasGroup, isCopy bool) (_ fs.FileMode, lost []string) {
	if !hasOwner && !isCopy {
		lost = append(lost, "its owner")
	}
	groupMayDoMore := (mode>>3)&^mode&0o7 != 0 // than others may
	if !hasGroup && !isCopy && groupMayDoMore {
		lost = append(lost, "its group")
	}
	if !hasOwner && mode&fs.ModeSetuid != 0 {
		mode &^= fs.ModeSetuid
		lost = append(lost, "its setuid bit")
	}
	if !hasGroup && mode&fs.ModeSetgid != 0 && !mode.IsDir() {
		mode &^= fs.ModeSetgid
		lost = append(lost, "its setgid bit")
	}
	return mode, lost
}
