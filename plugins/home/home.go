// Package home makes a CUDA_HOME that mirrors a real toolkit, with the shim as its bin/nvcc.
package home

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/files"
	"archc/archdb/policy"
	"archc/compiler/nvcc"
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

// Make returns a mirror of the toolkit whose shim takes the pins as set: at dir, or if that is empty, in the
// user's cache at a path that is the same for the same toolkit and pins.
//
// Any number of processes may call it at once. A new mirror appears whole or not at all, and an existing one
// is brought up to date one whole file at a time.
func Make(t nvcc.Toolkit, pins policy.Pins, dir string) (Mirror, error) {
	pins = maps.Clone(pins)
	pins[policy.KeyNVCC.Variable()] = t.NVCC
	c := contents{links: layout(t), pins: pins.Encode(), shareable: dir == ""}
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
		return "", fmt.Errorf("cannot make a CUDA_HOME at %s: %w\nfix: name a new folder that you can write to with `archc home --dir`, or set XDG_CACHE_HOME", dir, err)
	}
	return Mirror(dir), nil
}

type contents struct {
	links     links
	pins      []byte
	shareable bool // the shim may be a hard link to archc, whose permissions are the user's own business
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
				if current[name] = target == c.links[name]; !current[name] {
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
	self, err := os.Executable()
	return cmp.Or(append(errs, err, placeProgram(self, m.NVCC(), c.shareable), placeProgram(m.NVCC(), m.Own("archc"), true))...)
}

// placeProgram makes to a copy of from, with its time, unless it is one already: compiler caches know a
// compiler by its size and time.
func placeProgram(from, to string, mayLink bool) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	want, err := source.Stat()
	if err != nil {
		return err
	}
	if have, err := os.Stat(to); err == nil && have.Size() == want.Size() && have.ModTime().Equal(want.ModTime()) {
		return nil
	}
	tmp := filepath.Join(filepath.Dir(to), ".archc-"+rand.Text())
	defer func() { _ = os.Remove(tmp) }()
	if !mayLink || os.Link(from, tmp) != nil {
		if err := errors.Join(files.WriteFrom(tmp, source, 0o755), os.Chtimes(tmp, want.ModTime(), want.ModTime())); err != nil {
			return err
		}
	}
	return os.Rename(tmp, to)
}
