// Package mirror makes a CUDA_HOME that mirrors a real toolkit, with the shim as its bin/nvcc.
package mirror

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
)

const (
	shimPath  = "bin/nvcc"
	ownFolder = "archc" // holds archc under its own name, and CMake toolchain files
	toolsView = "no-libraries"
)

// Mirror is the path of a mirror.
type Mirror string

// NVCC is the mirror's shim. It is no symbolic link, so that tools which resolve those stay in the mirror, and build
// folders outlive the archc that made them.
func (m Mirror) NVCC() string { return m.path(shimPath) }

// Own is the path of a file of archc's in the mirror.
func (m Mirror) Own(name string) string { return m.path(ownFolder, name) }

// WithoutLibraries is a view of the mirror that has only its programs and headers. A tool that is pointed at it takes
// the libraries from where nvcc says that they are, so that what it links does not depend on the mirror.
func (m Mirror) WithoutLibraries() string { return m.path(toolsView) }

// LinkFolder is the folder that a linker has to search since the toolkit's own will not do, or "".
func (m Mirror) LinkFolder() string {
	if target, _ := os.Readlink(m.path("lib64", "libcudart.so")); versioned().MatchString(filepath.Base(target)) {
		return m.path("lib64")
	}
	return ""
}

// Pins reads what the mirror pins.
func (m Mirror) Pins() (policy.Pins, error) { return policy.ReadPins(m.path(policy.PinsFile)) }

// Of returns the mirror that a path lies in, if any.
func Of(path string) (Mirror, bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	dir, ok := list.Find(files.Upward(filepath.Dir(path)), func(dir string) bool { return Mirror(dir).hasPins() })
	return Mirror(dir), ok
}

func (m Mirror) hasPins() bool { return files.Exists(m.path(policy.PinsFile)) }

func (m Mirror) path(parts ...string) string {
	return filepath.Join(string(m), filepath.Join(parts...))
}

// Make returns a mirror of a toolkit whose shim takes the pins as set: at dir, or if that is empty, in a
// store, at a path that is the same for the same toolkit and targets.
//
// Any number of processes may call it at once. A new mirror appears whole or not at all, and an existing one
// is brought up to date one whole file at a time.
func Make(s *compiler.Shim, pins policy.Pins, dir string) (Mirror, error) {
	c := contentsFor(s, pins)
	if dir == "" {
		store, err := openStore()
		if err != nil {
			return "", fix.Advise("set XDG_DATA_HOME to a folder of yours").Errorf("cannot make a CUDA_HOME: %w", err)
		}
		key := files.Key(string(c.pins.Identity().Encode()), s.Toolkit.Build)
		c.shared, dir = true, filepath.Join(store, nameFor(store, key, c.links[compiler.LibrariesLink]))
	}
	m := Mirror(files.Abs(dir))
	if err := c.install(m); err != nil {
		return "", fix.Advise("name a new folder that you can write to with `archc home --dir`, or set XDG_DATA_HOME").
			Errorf("cannot make a CUDA_HOME at %s: %w", m, err)
	}
	if _, err := exec.LookPath(m.NVCC()); err != nil {
		return "", fix.Advise("set XDG_DATA_HOME, or --dir if you gave that, to a folder on another file system").
			Errorf("the shim in %s cannot be run; its file system may be mounted with noexec", m)
	}
	return m, nil
}

// Revive looks after a store's mirror that a build folder is fixed to. It makes it again if it has been deleted, whole or
// in part, and else renews it.
func (m Mirror) Revive(s *compiler.Shim, pins policy.Pins) error {
	if m.hasPins() && files.Exists(m.NVCC()) && files.Exists(m.path("include", "cuda_runtime.h")) {
		return m.Renew()
	}
	c := contentsFor(s, pins)
	c.shared = true
	return c.install(m)
}

type contents struct {
	links       links
	pins        policy.Pins
	fingerprint string
	shared      bool // it is in a store, and takes the program from there
}

func contentsFor(s *compiler.Shim, pins policy.Pins) contents {
	pins = maps.Clone(pins)
	pins[policy.KeyNVCC.Variable()] = s.Toolkit.NVCC
	return contents{links: layout(s.Toolkit), pins: pins, fingerprint: s.Fingerprint()}
}

func (c contents) install(m Mirror) error {
	entries, err := os.ReadDir(string(m))
	if errors.Is(err, fs.ErrNotExist) {
		if err = c.create(m); err == nil || !m.hasPins() {
			return err
		}
		return c.sync(m) // another process was first
	}
	foreign := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".archc-") })
	if err == nil && foreign && !m.hasPins() && !c.shared {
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
	if err := files.Write(m.path(policy.PinsFile), c.pins.Encode(), 0o644); err != nil {
		return err
	}
	_ = os.Chmod(string(m), 0o755) // a mount point may be someone else's
	folders := map[string]bool{"bin": true, ownFolder: true}
	for name := range c.links {
		folders[filepath.Dir(name)] = true
	}
	// Links that the toolkit no longer calls for go first, so that nothing is written through one.
	current := map[string]bool{}
	for _, folder := range []string{".", "bin", "include", "lib64", ownFolder} {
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
