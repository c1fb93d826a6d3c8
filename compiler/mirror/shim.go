package mirror

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"archc/internal/files"
)

// starter is the shim of a mirror in a store. Each mirror's has a time of its own, which hard links to one program
// could not have.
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

// dateOf is the time to give a shim. A compiler cache in front of it knows it only by its size and time, so the time is
// made from the program and the fingerprint: other policies then get other keys, and the same policy gets the same key
// on every machine.
func dateOf(program []byte, fingerprint string) time.Time {
	const y2k, range20Years = 946684800, 20 * 365 * 24 * 3600
	return time.Unix(y2k+int64(crc32.Update(crc32.ChecksumIEEE(program), crc32.IEEETable, []byte(fingerprint))%range20Years), 0)
}

// placeShim puts this program into the mirror. One outside the stores gets a copy of its own, so that it can be shipped.
func (c contents) placeShim(m Mirror) error {
	self, err := program()
	if err != nil {
		return err
	}
	date := dateOf(self, c.fingerprint)
	if c.shared {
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
	return share(m, self, dateOf(self, old.ModTime().UTC().String())) // which stands for the fingerprint that it was made from
}

// OtherPrograms lists the stores' copies of other versions of archc. A mirror that uses one has a link of its own to it.
func OtherPrograms() []string {
	self, err := program()
	var others []string
	for _, store := range Stores() {
		entries, _ := os.ReadDir(filepath.Join(store, programFolder))
		for _, e := range entries {
			if err == nil && e.Name() != programName(self) && !strings.HasPrefix(e.Name(), ".") {
				others = append(others, filepath.Join(store, programFolder, e.Name()))
			}
		}
	}
	return others
}

// place writes a program with a date, in one step, unless it is there.
func place(path string, content []byte, date time.Time) error {
	if have, err := os.Stat(path); err == nil && have.Size() == int64(len(content)) && have.ModTime().Equal(date) {
		return nil
	}
	return replace(path, func(tmp string) error {
		return cmp.Or(os.WriteFile(tmp, content, 0o755), os.Chmod(tmp, 0o755), os.Chtimes(tmp, date, date))
	})
}

// link makes path another name of a program, or where the file system has no hard links, a copy.
func link(original, path string, content []byte) error {
	if files.IsSame(original, path) || replace(path, func(tmp string) error { return os.Link(original, tmp) }) == nil {
		return nil
	}
	return files.Write(path, content, 0o755)
}

func replace(path string, create func(tmp string) error) error {
	tmp := filepath.Join(filepath.Dir(path), ".archc-"+rand.Text())
	defer func() { _ = os.Remove(tmp) }()
	if err := create(tmp); err != nil {
		return err
	}
	return os.Rename(tmp, path)
}
