package mirror

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"

	"archc/internal/files"
	"archc/internal/list"
)

// starter is the bin/nvcc of a mirror in a store. As a script, it can have another time in each mirror, which hard
// links to one program could not.
const starter = `#!/bin/sh
# Written by archc: starts its shim.
self=$0
[ -L "$self" ] && self=$(readlink -f -- "$self")
case $self in */*) ;; *) self=./$self ;; esac
exec "${self%/*}/../archc/nvcc" "$@"
`

// program is this program's own bytes.
var program = sync.OnceValues(func() ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(self)
})

// dateOf is the time to give a shim. A compiler cache in front of the shim knows it only by its size and time, so the
// time is made from the program and the fingerprint: other policies then get other keys, and the same policy gets the
// same key on every machine.
func dateOf(program []byte, fingerprint string) time.Time {
	const year2000, twentyYears = 946684800, 20 * 365 * 24 * 3600 // in seconds
	sum := crc32.Update(crc32.ChecksumIEEE(program), crc32.IEEETable, []byte(fingerprint))
	return time.Unix(year2000+int64(sum%twentyYears), 0)
}

// placeShim puts this program into a mirror. A mirror outside the stores gets its own copy, so that it can be shipped.
func (c contents) placeShim(m Mirror) error {
	self, err := program()
	if err != nil {
		return err
	}
	date := dateOf(self, c.Fingerprint)
	if c.isInStore {
		return share(m, self, date)
	}
	if err := place(m.NVCC(), self, date); err != nil {
		return err
	}
	return link(m.NVCC(), m.Own("archc"), self)
}

// share links a mirror to its store's one copy of the program.
func share(m Mirror, self []byte, date time.Time) error {
	shared := m.sharedProgram(self)
	if err := files.Write(shared, self, 0o755); err != nil {
		return err
	}
	if err := cmp.Or(link(shared, m.Own("archc"), self), link(shared, m.Own("nvcc"), self)); err != nil {
		return err
	}
	return place(m.NVCC(), []byte(starter), date)
}

func (m Mirror) sharedProgram(self []byte) string {
	return filepath.Join(filepath.Dir(string(m)), programFolder, programName(self))
}

func programName(self []byte) string {
	return fmt.Sprintf("%08x-%d", crc32.ChecksumIEEE(self), len(self))
}

// Renew gives a store's mirror this archc as its shim, and frees any other copy that it had. Its pins and links
// stay as they are.
func (m Mirror) Renew() error {
	self, errSelf := program()
	old, errOld := os.Stat(m.NVCC())
	if err := cmp.Or(errSelf, errOld); err != nil {
		return err
	}
	if old.Size() == int64(len(starter)) && files.IsSame(m.sharedProgram(self), m.Own("nvcc")) {
		return nil
	}
	oldFingerprint := old.ModTime().UTC().String() // the date was made from it, and so stands for it
	return share(m, self, dateOf(self, oldFingerprint))
}

// OtherPrograms lists the stores' copies of other versions of archc. They can be removed, as a mirror that uses such a
// copy has a hard link to it.
func OtherPrograms() []string {
	self, err := program()
	if err != nil {
		return nil
	}
	return list.Filter(InStores(programFolder), func(path string) bool {
		return filepath.Base(path) != programName(self)
	})
}

// place writes a program with a date, in one step, unless it is there.
func place(path string, content []byte, date time.Time) error {
	if have, err := os.Stat(path); err == nil && have.Size() == int64(len(content)) && have.ModTime().Equal(date) {
		return nil
	}
	return files.Replace(path, func(draft string) error {
		return cmp.Or(os.WriteFile(draft, content, 0o755), os.Chmod(draft, 0o755), os.Chtimes(draft, date, date))
	})
}

// link makes path another name of a program, or where the file system has no hard links, a copy.
func link(original, path string, content []byte) error {
	if files.IsSame(original, path) {
		return nil
	}
	var hidden string
	err := files.Replace(path, func(draft string) error {
		hidden = draft
		return os.Link(original, draft)
	})
	if err != nil {
		return files.Write(path, content, 0o755)
	}
	_ = os.Remove(hidden) // a rename keeps both names if another process has just made the same link
	return nil
}
