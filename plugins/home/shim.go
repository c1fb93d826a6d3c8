package home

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

	"archc/archdb/files"
	"archc/archdb/policy"
	"archc/compiler"
)

// starter is the shim of a mirror in the cache. Each mirror's has a time of its own, which hard links to one program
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

// placeShim puts this program into the mirror. One outside the cache gets a copy of its own, so that it can be shipped.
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

// share links a mirror to the cache's one copy of the program.
func share(m Mirror, self []byte, date time.Time) error {
	dir, err := files.Cache(ProgramFolder)
	if err != nil {
		return err
	}
	shared := filepath.Join(dir, programName(self))
	if err := files.Write(shared, self, 0o755); err != nil {
		return err
	}
	if err := cmp.Or(link(shared, m.Own("archc"), self), link(shared, m.Own("nvcc"), self)); err != nil {
		return err
	}
	return place(m.NVCC(), []byte(starter), date)
}

func programName(self []byte) string {
	return fmt.Sprintf("%08x-%d", crc32.ChecksumIEEE(self), len(self))
}

// Revive looks after the mirror in the cache whose shim a build folder is fixed to. It makes it again if it has been
// deleted, and else renews it. Any other compiler is left alone.
func Revive(shim string, s *compiler.Shim, pins policy.Pins) error {
	cache, _ := files.PeekCache(CacheFolder)
	m := Mirror(strings.TrimSuffix(shim, "/"+shimPath))
	if filepath.Dir(string(m)) != cache {
		return nil
	}
	if !files.Exists(m.NVCC()) {
		if _, err := Make(s, pins, string(m)); err != nil {
			return err
		}
	}
	return m.Renew()
}

// Renew gives a mirror in the cache this archc as its shim, and frees any other copy that it had. Its pins and links
// stay as they are.
func (m Mirror) Renew() error {
	self, errSelf := program()
	old, errOld := os.Stat(m.NVCC())
	if err := cmp.Or(errSelf, errOld); err != nil {
		return err
	}
	dir, _ := files.PeekCache(ProgramFolder)
	if old.Size() == int64(len(starter)) && isSameFile(filepath.Join(dir, programName(self)), m.Own("nvcc")) {
		return nil
	}
	return share(m, self, dateOf(self, old.ModTime().UTC().String())) // which stands for the fingerprint that it was made from
}

// OtherPrograms lists the cache's copies of other versions of archc. A mirror that uses one has a link of its own to it.
func OtherPrograms() []string {
	dir, _ := files.PeekCache(ProgramFolder)
	entries, _ := os.ReadDir(dir)
	self, err := program()
	var others []string
	for _, e := range entries {
		if err == nil && e.Name() != programName(self) && !strings.HasPrefix(e.Name(), ".") {
			others = append(others, filepath.Join(dir, e.Name()))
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
	if isSameFile(original, path) || replace(path, func(tmp string) error { return os.Link(original, tmp) }) == nil {
		return nil
	}
	return files.Write(path, content, 0o755)
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func replace(path string, create func(tmp string) error) error {
	tmp := filepath.Join(filepath.Dir(path), ".archc-"+rand.Text())
	defer func() { _ = os.Remove(tmp) }()
	if err := create(tmp); err != nil {
		return err
	}
	return os.Rename(tmp, path)
}
