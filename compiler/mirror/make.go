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

	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
)

// Spec is all that a mirror is made from.
type Spec struct {
	Toolkit     nvcc.Toolkit
	Pins        policy.Pins // its shim takes these as set
	Fingerprint string      // of the policy and the toolkit
}

// Make returns a mirror at dir. If dir is empty, the mirror lies in a store, at a path that is the same for the same
// toolkit and targets.
//
// Any number of processes may call Make at once. A new mirror appears whole or not at all, and an existing mirror is
// brought up to date one whole file at a time.
func Make(spec Spec, dir string) (Mirror, error) {
	c := contentsFor(spec, dir == "")
	if c.isInStore {
		store, err := openStore()
		if err != nil {
			return "", fix.Advise("set XDG_DATA_HOME to a folder of yours").Errorf("cannot make a CUDA_HOME: %w", err)
		}
		key := files.Key(string(c.Pins.Identity().Encode()), c.Toolkit.Build)
		dir = filepath.Join(store, nameFor(store, key, c.links[librariesLink]))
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

// Revive looks after a store's mirror that a build folder is fixed to. A mirror that has been deleted, whole or in
// part, is made again from the spec. Any other is renewed.
func Revive(spec Spec, m Mirror) error {
	if list.Every([]string{policy.PinsFile, shimPath, runtimeHeader}, m.has) {
		return m.Renew()
	}
	return contentsFor(spec, true).install(m)
}

// contents is what a mirror should hold.
type contents struct {
	Spec
	links     links
	isInStore bool // so it takes the program from there
}

func contentsFor(spec Spec, isInStore bool) contents {
	spec.Pins = maps.Clone(spec.Pins)
	spec.Pins[policy.KeyNVCC.Variable()] = spec.Toolkit.NVCC
	return contents{Spec: spec, links: layout(spec.Toolkit), isInStore: isInStore}
}

// install makes a mirror, or brings it up to date. It refuses a folder that holds something else.
func (c contents) install(m Mirror) error {
	entries, err := os.ReadDir(string(m))
	isNoDraft := func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".archc-") }
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err := c.create(m); err == nil || !m.has(policy.PinsFile) {
			return err
		}
		// Another process was first.
	case err != nil:
		return err
	case !c.isInStore && !m.has(policy.PinsFile) && slices.ContainsFunc(entries, isNoDraft):
		return errors.New("the folder holds files that are not archc's")
	}
	return c.sync(m)
}

func (c contents) create(m Mirror) error {
	if err := mkdirAll(filepath.Dir(string(m))); err != nil {
		return err
	}
	return files.Replace(string(m), func(draft string) error { return c.sync(Mirror(draft)) })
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

// sync makes a folder hold the contents.
func (c contents) sync(m Mirror) error {
	if err := files.Write(m.path(policy.PinsFile), c.Pins.Encode(), 0o644); err != nil {
		return err
	}
	_ = os.Chmod(string(m), 0o755) // a mount point may be someone else's
	folders := map[string]bool{"bin": true, ownFolder: true}
	for name := range c.links {
		folders[filepath.Dir(name)] = true
	}
	// Links that the toolkit no longer calls for go first, so that nothing is written through a link.
	missing := maps.Clone(c.links)
	missing.settle(m, ".")
	for _, folder := range []string{"bin", "include", "lib64", ownFolder} {
		if info, err := os.Lstat(m.path(folder)); err != nil || !info.IsDir() {
			continue
		}
		missing.settle(m, folder)
		if !folders[folder] {
			_ = os.Remove(m.path(folder)) // it is now empty, and this layout has a link there
		}
	}
	var first error // a full disk fails every link in the same way
	for folder := range folders {
		first = cmp.Or(first, mkdirAll(m.path(folder)))
	}
	for name, target := range missing {
		if err := os.Symlink(target, m.path(name)); !errors.Is(err, fs.ErrExist) {
			first = cmp.Or(first, err)
		}
	}
	return cmp.Or(first, c.placeShim(m))
}

// settle goes through the links in one folder of a mirror. It crosses off each link that l calls for, and removes the
// others from the mirror.
func (l links) settle(m Mirror, folder string) {
	entries, _ := os.ReadDir(m.path(folder))
	for _, e := range entries {
		name := filepath.Join(folder, e.Name())
		switch target, err := os.Readlink(m.path(name)); {
		case err != nil: // it is no link
		case target == l[name]:
			delete(l, name)
		default:
			_ = os.Remove(m.path(name))
		}
	}
}
