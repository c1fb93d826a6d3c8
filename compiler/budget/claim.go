package budget

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archc/internal/files"
	"archc/internal/process"
)

// claim is this process's own entry, and its pipe. The pipe gains a name for each change, and loses none while the
// share stands, so that nobody who lists the folder can miss it.
type claim struct {
	entry
	waiting Share // what it asks for while it holds nothing
	dir     string
	pipe    *os.File
	paths   []string // the pipe's names, of which the first says that the claim waits
}

// unborn ends the name of a pipe that may not be open yet.
const unborn = ".new"

func newClaim(dir string, e entry) (*claim, error) {
	if dir == "" {
		return nil, os.ErrNotExist
	}
	// The pipe gets its name only once it is open, or it would be taken for a dead shim's.
	path := filepath.Join(dir, e.name())
	pipe, err := makePipe(path + unborn)
	if err != nil {
		return nil, err
	}
	if err := os.Rename(path+unborn, path); err != nil {
		return nil, errors.Join(err, pipe.Close())
	}
	return &claim{entry: e, waiting: e.Share, dir: dir, pipe: pipe, paths: []string{path}}, nil
}

// hold announces that the claim holds a share.
func (c *claim) hold(share Share) error {
	held := c.entry
	held.holding = true
	held.Share = share
	path := filepath.Join(c.dir, held.name())
	if err := os.Link(c.paths[0], path); err != nil {
		return err
	}
	c.entry = held
	c.paths = append(c.paths, path)
	return nil
}

// stepBack undoes hold, so that the claim waits again.
func (c *claim) stepBack() {
	removeAll(c.paths[1:])
	c.paths = c.paths[:1]
	c.holding = false
	c.Share = c.waiting
}

func (c *claim) withdraw() {
	removeAll(c.paths)
	_ = c.pipe.Close()
}

// sleep returns when the claim is woken, or after a while.
func (c *claim) sleep(atMost time.Duration) {
	if c.pipe.SetReadDeadline(time.Now().Add(atMost)) != nil {
		time.Sleep(atMost)
		return
	}
	_, _ = c.pipe.Read(make([]byte, 512))
}

func (c *claim) wake() { _, _ = c.pipe.Write([]byte{0}) }

func removeAll(paths []string) {
	for _, path := range paths {
		_ = os.Remove(path)
	}
}

// listed is a claim as the folder shows it.
type listed struct {
	entry
	paths []string
}

// listClaims returns the claims that hold a share, and then the waiting claims in their order.
func listClaims(dir string) []listed {
	var all []listed
	for _, name := range namesIn(dir) {
		path := filepath.Join(dir, name)
		stem, isUnborn := strings.CutSuffix(name, unborn)
		e, ok := parseEntry(stem)
		switch {
		case !ok:
		case !isUnborn:
			all = append(all, listed{entry: e, paths: []string{path}})
		case !files.Exists(fmt.Sprint("/proc/", e.pid)) && !isOpen(path): // its shim was killed while making it
			_ = os.Remove(path)
		}
	}
	slices.SortFunc(all, func(a, b listed) int { return a.compare(b.entry) })
	var holders, waiters []listed
	for len(all) > 0 {
		var c listed
		c, all = merge(all)
		if c.holding {
			holders = append(holders, c)
		} else {
			waiters = append(waiters, c)
		}
	}
	return append(holders, waiters...)
}

func namesIn(dir string) []string {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	names, _ := f.Readdirnames(0)
	return names
}

// merge joins the leading names that are one claim's into the most that it claims.
func merge(sorted []listed) (c listed, rest []listed) {
	c, rest = sorted[0], sorted[1:]
	for ; len(rest) > 0 && rest[0].is(c.entry); rest = rest[1:] {
		c.holding = c.holding || rest[0].holding
		c.CPUs = max(c.CPUs, rest[0].CPUs)
		c.Memory = max(c.Memory, rest[0].Memory)
		c.paths = append(c.paths, rest[0].paths...)
	}
	return c, rest
}

// isActive reports whether a claim's process is alive and not suspended. It clears away a dead process's claim.
func (c listed) isActive() bool {
	if !slices.ContainsFunc(c.paths, isOpen) {
		removeAll(c.paths)
		return false
	}
	return !process.Stopped(c.pid)
}
