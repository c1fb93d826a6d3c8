// Package slots shares a machine's CPUs and memory among all of a user's shims, with no daemon.
//
// Each claim is a file that its process keeps locked. The kernel drops the lock when the process ends, however
// it ends, so a killed shim's share frees itself. The folder is named after the host, so machines that share
// a home over a network do not share a budget. Where files cannot be locked, every claim gets one CPU at once.
package slots

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"archc/archdb/files"
	"archc/compiler/process"
)

// Budget is one process's view of the shared budget.
type Budget struct {
	Capacity Share

	dir    string
	ticket int64
	serial atomic.Int64
	freed  chan struct{}
}

// Open joins the user's budget on this machine.
func Open(capacity Share) *Budget {
	hostname, _ := os.Hostname()
	dir, _ := files.Cache(filepath.Join("slots", files.Key(hostname)))
	return &Budget{Capacity: capacity, dir: dir, ticket: time.Now().UnixNano(), freed: make(chan struct{}, 1)}
}

// Lease is a share that has been granted.
type Lease struct {
	CPUs int

	budget *Budget
	path   string
	lock   *flock.Flock
}

// Release gives the share back.
func (l *Lease) Release() {
	if l.lock != nil {
		_ = os.Remove(l.path)
		_ = l.lock.Close()
	}
	select {
	case l.budget.freed <- struct{}{}:
	default:
	}
}

// Acquire waits for a share. It fails only if ctx ends.
func (b *Budget) Acquire(ctx context.Context, want Want) (*Lease, error) {
	me := entry{ticket: b.ticket, pid: os.Getpid(), serial: b.serial.Add(1), Share: Share{1, want.Memory}}
	lease := &Lease{budget: b, path: filepath.Join(b.dir, me.name())}
	for start := time.Now(); ; {
		position, err := b.try(lease, me, want, time.Since(start) > time.Second)
		if err != nil {
			lease.CPUs = 1
		}
		if lease.CPUs > 0 {
			return lease, nil
		}
		select {
		case <-b.freed:
		case <-time.After(time.Duration(min(1+position, 50)) * 5 * time.Millisecond):
		case <-ctx.Done():
			lease.Release()
			return nil, context.Cause(ctx)
		}
	}
}

// try enters the claim if it is new, and grants it if it fits.
func (b *Budget) try(lease *Lease, me entry, want Want, skipStopped bool) (position int, err error) {
	if b.dir == "" {
		return 0, os.ErrNotExist
	}
	mutex := flock.New(filepath.Join(b.dir, "lock"))
	defer func() { _ = mutex.Close() }()
	patience, cancel := context.WithTimeout(context.Background(), 10*time.Second) // its holder may be suspended
	defer cancel()
	if _, err := mutex.TryLockContext(patience, time.Millisecond); err != nil {
		return 0, err
	}
	if lease.lock == nil {
		lease.lock = flock.New(lease.path)
		if err := lease.lock.Lock(); err != nil {
			return 0, err
		}
	}
	cpus, position := admit(b.Capacity, b.others(me, skipStopped), me, want)
	if cpus == 0 {
		return position, nil
	}
	me.holding, me.Share = true, Share{cpus, int64(cpus) * want.Memory}
	held := filepath.Join(b.dir, me.name())
	if err := os.Rename(lease.path, held); err != nil {
		return 0, err
	}
	lease.path, lease.CPUs = held, cpus
	return 0, nil
}

// others lists the live claims, and clears away the rest. A suspended build must not hold up the others.
func (b *Budget) others(me entry, skipStopped bool) []entry {
	names, _ := os.ReadDir(b.dir)
	var live []entry
	for _, name := range names {
		var e entry
		spaced := strings.NewReplacer("_", " ", ".", " ")
		if _, err := fmt.Sscanf(spaced.Replace(name.Name()), spaced.Replace(entryFormat), &e.holding, &e.ticket, &e.pid, &e.serial, &e.CPUs, &e.Memory); err != nil || e == me {
			continue
		}
		probe := flock.New(filepath.Join(b.dir, name.Name()))
		if free, _ := probe.TryLock(); free {
			_ = os.Remove(probe.Path())
		} else if !skipStopped || !process.Stopped(e.pid) {
			live = append(live, e)
		}
		_ = probe.Close()
	}
	return live
}
