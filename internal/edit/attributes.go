package edit

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"archc/internal/fix"
	"archc/internal/patch"
)

// attributes are all that a file or folder has besides its contents.
type attributes struct {
	info     fs.FileInfo
	extended map[string][]byte // capabilities and ACLs are among these
	isLinked bool              // the file was opened through a link
}

// original is a file or folder that is open to be read.
type original struct {
	file *os.File
	attributes
}

func openOriginal(path string) (o original, err error) {
	if o.file, err = os.Open(path); err != nil {
		return o, err
	}
	if o.info, err = o.file.Stat(); err == nil {
		o.extended, err = readExtended(o.file)
	}
	if err != nil {
		o.close()
	}
	_, notALink := os.Readlink(path)
	o.isLinked = notALink == nil
	return o, err
}

func (o original) close() { _ = o.file.Close() }

func (o original) bytes() *io.SectionReader { return io.NewSectionReader(o.file, 0, o.info.Size()) }

var errChanged = errors.New("it changed while it was being edited")

// checkUnchanged fails if the file has been written or replaced since it was opened.
func (o original) checkUnchanged() error {
	now, err := os.Stat(o.file.Name())
	if err == nil && (!os.SameFile(now, o.info) || stampOf(now) != stampOf(o.info)) {
		return fix.Advise("try again when nothing else writes it").Errorf("%w", errChanged)
	}
	return err
}

// stamp changes when a file is written.
type stamp struct{ size, modified int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// giveTo goes as far as the user may, and names what is lost. The owner of a copy is no loss. It comes after the last
// write, since a write, like a change of owner, takes capabilities and setuid bits away.
func (a attributes) giveTo(f *os.File, isCopy bool) (lost []string) {
	hasOwner, hasGroup := copyOwner(f, a.info)
	mode, lost := modeFor(a.info.Mode(), hasOwner, hasGroup, isCopy || a.isLinked)
	for _, name := range writeExtended(f, a.extended) {
		lost = append(lost, "the attribute "+name)
	}
	_ = f.Chmod(mode) // some file systems have no modes
	return lost
}

// modeFor returns the mode of a new file, and what it loses without the owner or the group of the old one. A program
// never comes to run with the rights of somebody else than before.
func modeFor(old fs.FileMode, hasOwner, hasGroup, isCopy bool) (mode fs.FileMode, lost []string) {
	mode = old
	if !hasOwner && !isCopy {
		lost = append(lost, "its owner")
	}
	if ofGroupAlone := old >> 3 &^ old & 0o7; !hasGroup && !isCopy && ofGroupAlone != 0 {
		lost = append(lost, "its group")
	}
	if !hasOwner && old&fs.ModeSetuid != 0 {
		mode, lost = mode&^fs.ModeSetuid, append(lost, "its setuid bit")
	}
	if !hasGroup && old&fs.ModeSetgid != 0 && !old.IsDir() {
		mode, lost = mode&^fs.ModeSetgid, append(lost, "its setgid bit")
	}
	return mode, lost
}

func wouldLose(name string, lost []string) error {
	remedy := fix.Advise("run it as the file's owner or as root, or write a copy with -o")
	all := strings.Join(lost, " and ")
	return patch.Refuse(patch.Attributes, remedy, "%s would lose %s, which you may not set", name, all)
}
