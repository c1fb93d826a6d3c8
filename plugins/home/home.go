// Package home makes a CUDA_HOME that mirrors a real toolkit, with the shim as its bin/nvcc.
package home

import (
	"cmp"
	"crypto/rand"
	"errors"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/policy"
	"archc/compiler"
)

const (
	shimPath  = "bin/nvcc"
	ownFolder = "archc" // holds archc under its own name, and CMake toolchain files
)

// Mirror is the path of a mirror.
type Mirror string

// NVCC is the mirror's shim. It is a copy of archc, not a link, so that tools which resolve links stay in the
// mirror, and build folders outlive the archc that made them.
func (m Mirror) NVCC() string { return m.path(shimPath) }

// Own is the path of a file of archc's in the mirror.
func (m Mirror) Own(name string) string { return m.path(ownFolder, name) }

// Pins reads what the mirror pins.
func (m Mirror) Pins() (policy.Pins, error) { return policy.ReadPins(m.path(policy.PinsFile)) }

// Of returns the mirror that holds a shim or a file from Own, if path is one.
func Of(path string) (Mirror, bool) {
	m := Mirror(filepath.Dir(filepath.Dir(path)))
	if !filepath.IsAbs(path) || !files.Exists(m.path(policy.PinsFile)) {
		return "", false
	}
	return m, true
}

func (m Mirror) path(parts ...string) string {
	return filepath.Join(string(m), filepath.Join(parts...))
}

// Make returns a mirror of a toolkit whose shim takes the pins as set: at dir, or if that is empty, in the
// user's cache at a path that is the same for the same toolkit and pins.
//
// Any number of processes may call it at once. A new mirror appears whole or not at all, and an existing one
// is brought up to date one whole file at a time.
func Make(s *compiler.Shim, pins policy.Pins, dir string) (Mirror, error) {
	t := s.Toolkit
	pins = maps.Clone(pins)
	pins[policy.KeyNVCC.Variable()] = t.NVCC
	c := contents{links: layout(t), pins: pins.Encode(), fingerprint: s.Fingerprint()}
	if dir == "" {
		cache, err := files.Cache("home")
		if err != nil {
			return "", err
		}
		dir = filepath.Join(cache, files.Key(string(c.pins), t.Build))
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = c.install(Mirror(dir))
	}
	if err != nil {
		return "", fix.Advise("name a new folder that you can write to with `archc home --dir`, or set XDG_CACHE_HOME").
			Errorf("cannot make a CUDA_HOME at %s: %w", dir, err)
	}
	return Mirror(dir), nil
}

type contents struct {
	links       links
	pins        []byte
	fingerprint string
}

func (c contents) install(m Mirror) error {
	entries, err := os.ReadDir(string(m))
	if errors.Is(err, fs.ErrNotExist) {
		if err = c.create(m); err == nil || !files.Exists(m.path(policy.PinsFile)) {
			return err
		}
		return c.sync(m) // another process was first
	}
	foreign := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".archc-") })
	if err == nil && foreign && !files.Exists(m.path(policy.PinsFile)) {
		err = errors.New("the folder holds files that are not archc's")
	}
	if err != nil {
		return err
	}
	return c.sync(m)
}

func (c contents) create(m Mirror) error {
	if err := mkdirAll(filepath.Dir(string(m))); err != nil {
		return err
	}
	tmp, err := os.MkdirTemp(filepath.Dir(string(m)), ".archc-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(tmp) }()
	if err := c.sync(Mirror(tmp)); err != nil {
		return err
	}
	return os.Rename(tmp, string(m))
}

// mkdirAll makes folders that everyone can read, whatever the umask.
func mkdirAll(dir string) error {
	if files.IsDir(dir) {
		return nil
	}
	if err := mkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil && !files.IsDir(dir) {
		return err
	}
	return os.Chmod(dir, 0o755)
}

func (c contents) sync(m Mirror) error {
	if err := files.Write(m.path(policy.PinsFile), c.pins, 0o644); err != nil {
		return err
	}
	_ = os.Chmod(string(m), 0o755) // a mount point may be someone else's
	folders := map[string]bool{"bin": true, ownFolder: true}
	for name := range c.links {
		folders[filepath.Dir(name)] = true
	}
	// Links that the toolkit no longer calls for go first, so that nothing is written through one.
	current := map[string]bool{}
	for _, folder := range []string{".", "bin", "include", "lib64"} {
		if info, err := os.Lstat(m.path(folder)); folder != "." && (err != nil || !info.IsDir()) {
			continue
		}
		entries, _ := os.ReadDir(m.path(folder))
		for _, e := range entries {
			name := filepath.Join(folder, e.Name())
			if target, err := os.Readlink(m.path(name)); err == nil {
				current[name] = target == c.links[name]
				if !current[name] {
					_ = os.Remove(m.path(name))
				}
			}
		}
		if !folders[folder] {
			_ = os.Remove(m.path(folder)) // now empty, where another layout has a link
		}
	}
	var errs []error
	for folder := range folders {
		errs = append(errs, mkdirAll(m.path(folder)))
	}
	for name, target := range c.links {
		if !current[name] {
			if err := os.Symlink(target, m.path(name)); !errors.Is(err, fs.ErrExist) {
				errs = append(errs, err)
			}
		}
	}
	errs = append(errs, c.placeShim(m))
	return cmp.Or(errs...) // the first: a full disk fails every link in the same way
}

// placeShim copies this program into the mirror. A compiler cache in front of the shim knows it only by its
// size and time, so the time is made from the program and the fingerprint: other policies then get other
// keys, and the same policy gets the same key on every machine.
func (c contents) placeShim(m Mirror) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	const y2k, range20Years = 946684800, 20 * 365 * 24 * 3600
	date := time.Unix(y2k+int64(crc32.Update(crc32.ChecksumIEEE(program), crc32.IEEETable, []byte(c.fingerprint))%range20Years), 0)
	for _, path := range []string{m.NVCC(), m.Own("archc")} {
		if have, err := os.Stat(path); err == nil && have.Size() == int64(len(program)) && have.ModTime().Equal(date) {
			continue
		}
		tmp := filepath.Join(filepath.Dir(path), ".archc-"+rand.Text())
		if path == m.NVCC() || os.Link(m.NVCC(), tmp) != nil {
			err = os.WriteFile(tmp, program, 0o755)
		}
		err = cmp.Or(err, os.Chmod(tmp, 0o755), os.Chtimes(tmp, date, date))
		if err == nil {
			err = os.Rename(tmp, path)
		}
		_ = os.Remove(tmp)
		if err != nil {
			return err
		}
	}
	return nil
}
