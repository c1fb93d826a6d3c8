package fetch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"archc/compiler/mirror"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/ui"
)

// storeFolder has the CPU in it, as machines of several kinds may share a home.
const storeFolder = "toolkits/" + runtime.GOARCH

// Fetched is an item that is on this machine.
type Fetched struct {
	Item
	Folder string
}

// All lists what has been fetched.
func All() (all []Fetched) {
	for _, folder := range mirror.InStores(storeFolder) {
		if item, ok := parseItem(filepath.Base(folder)); ok && files.IsDir(folder) {
			all = append(all, Fetched{item, folder})
		}
	}
	return all
}

// Find returns an item if it has been fetched.
func (i Item) Find() (Fetched, bool) {
	return list.Find(All(), func(f Fetched) bool { return f.Item == i })
}

// Holds reports whether a path lies in something that has been fetched.
func Holds(path string) bool {
	return slices.ContainsFunc(All(), func(f Fetched) bool {
		return slices.Contains(files.Upward(files.Real(path)), files.Real(f.Folder))
	})
}

// Get returns an item, and fetches it unless it is there. Of several processes that ask at once, one fetches.
func (i Item) Get(ctx context.Context, log ui.Printer) (Fetched, error) {
	if f, isThere := i.Find(); isThere {
		return f, nil
	}
	store, unlock, err := lockStore(ctx, log)
	if err != nil {
		return Fetched{}, err
	}
	defer unlock()
	if f, isThere := i.Find(); isThere {
		return f, nil
	}
	f := Fetched{i, filepath.Join(store, i.Name())}
	c, err := findClient()
	if err == nil {
		log.Message(fmt.Sprintf("fetching %s from conda-forge into %s; %s", i, ui.ShortPath(f.Folder), i.terms()))
		err = f.install(ctx, c, log)
	}
	if ctx.Err() != nil {
		return Fetched{}, context.Cause(ctx)
	}
	if err != nil {
		return Fetched{}, f.failure(err)
	}
	return f, nil
}

// install makes the item in a draft, which also holds the client's downloads, and then gives it its name.
func (f Fetched) install(ctx context.Context, c client, log ui.Printer) error {
	draft := files.DraftName(f.Folder)
	defer func() { _ = os.RemoveAll(draft) }()
	s, err := c.open(draft, log)
	if err != nil {
		return err
	}
	needed, extras := f.specs(sysrootForThisMachine())
	if err := s.create(ctx, needed, extras); err != nil {
		return err
	}
	if f.Kind == GCC {
		err = freeGCC(s.prefix)
	} else {
		err = linkToStubs(s.prefix)
	}
	if err != nil {
		return err
	}
	return os.Rename(s.prefix, f.Folder)
}

// failure gives the cause of a failed fetch its fix.
func (f Fetched) failure(cause error) error {
	elsewhere := fix.Fix{
		Advice:  "on a machine that reaches conda-forge run this, and copy the folder that it prints to " + f.Folder,
		Command: fix.Run("archc", "toolkit", "install", f.Name()),
	}
	switch {
	case errors.Is(cause, errNoClient):
		elsewhere.Advice = "install archc from its wheel or archive, which carry micromamba; or " + elsewhere.Advice
	case isDiskFull(cause):
		elsewhere = fix.Advise("free 2 GB there, or set XDG_DATA_HOME to a folder on another disk")
	default:
		elsewhere.Advice = "check the network, and the proxy and mirror in your .condarc; or " + elsewhere.Advice
	}
	return elsewhere.Errorf("cannot fetch %s: %w", f.Item, cause)
}

// lockStore waits until no other process fetches or removes anything, and clears what a killed one has left.
func lockStore(ctx context.Context, log ui.Printer) (store string, unlock func(), err error) {
	const pause = 200 * time.Millisecond
	if store, err = mirror.StoreFolder(storeFolder); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(store, ".lock"))
	isLocked, err := lock.TryLock()
	if err == nil && !isLocked {
		log.Message("waiting for another archc, which is fetching a compiler")
		_, err = lock.TryLockContext(ctx, pause)
	}
	if ctx.Err() != nil {
		return "", nil, context.Cause(ctx)
	}
	if err != nil { // the file system has no locks, so a draft may be in use
		return store, func() {}, nil //nolint:nilerr // the rename at the end is safe without one
	}
	entries, _ := os.ReadDir(store)
	for _, e := range entries {
		if files.IsDraft(e.Name()) {
			_ = os.RemoveAll(filepath.Join(store, e.Name()))
		}
	}
	return store, func() { _ = lock.Unlock() }, nil
}

// Remove deletes what was fetched. It loses its name first, so that nobody finds a part of it.
func (f Fetched) Remove(ctx context.Context, log ui.Printer) error {
	_, unlock, err := lockStore(ctx, log)
	if err != nil {
		return err
	}
	defer unlock()
	hidden := files.DraftName(f.Folder)
	if err := os.Rename(f.Folder, hidden); err != nil {
		return err
	}
	return os.RemoveAll(hidden)
}
