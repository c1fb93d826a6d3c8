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
	make   *jobserver
}

// Open joins the user's budget on this machine.
func Open(capacity Share) *Budget {
	hostname, _ := os.Hostname()
	dir, _ := files.Cache(filepath.Join("slots", files.Key(hostname)))
	return &Budget{Capacity: capacity, dir: dir, ticket: time.Now().UnixNano(), freed: make(chan struct{}, 1), make: openJobserver(os.Getenv("MAKEFLAGS"))}
}

// Lease is a share that has been granted.
type Lease struct {
	CPUs int

	budget *Budget
	claim  entry
	lock   *flock.Flock
}

func (l *Lease) path() string { return filepath.Join(l.budget.dir, l.claim.name()) }

// change puts another claim in the place of the lease's own.
func (l *Lease) change(claim entry) error {
	err := os.Rename(l.path(), filepath.Join(l.budget.dir, claim.name()))
	if err == nil {
		l.claim = claim
	}
	return err
}

// Grow raises the share to the memory that its work turns out to hold, so that no more is let in beside it.
func (l *Lease) Grow(memory int64) {
	if claim := l.claim; l.lock != nil && memory > claim.Memory {
		claim.Memory = memory + memory/10
		if unlock, err := l.budget.exclude(); err == nil {
			_ = l.change(claim)
			unlock()
		}
	}
}

// Release gives the share back.
func (l *Lease) Release() {
	l.withdraw()
	l.budget.make.give(l.CPUs)
	select {
	case l.budget.freed <- struct{}{}:
	default:
	}
}

func (l *Lease) withdraw() {
	if l.lock != nil {
		_, _ = os.Remove(l.path()), l.lock.Close()
		l.lock = nil
	}
}

// Acquire waits for a share. It fails only if ctx ends.
func (b *Budget) Acquire(ctx context.Context, want Want) (*Lease, error) {
	lease := &Lease{budget: b, claim: entry{ticket: b.ticket, pid: os.Getpid(), serial: b.serial.Add(1), Share: Share{1, want.Memory}}}
	for start := time.Now(); ; {
		position := 0
		if allowed := b.make.take(want.CPUs); allowed == 0 {
			lease.withdraw() // it must not hold up others while make holds it up
		} else {
			var err error
			if position, err = b.try(lease, Want{allowed, want.Memory}, time.Since(start) > time.Second); err != nil {
				lease.CPUs = 1
			}
			b.make.give(allowed - lease.CPUs)
			if lease.CPUs > 0 {
				return lease, nil
			}
		}
		select {
		case <-b.freed:
		case <-time.After(time.Duration(min(1+position, 25)) * 10 * time.Millisecond):
		case <-ctx.Done():
			lease.withdraw()
			return nil, context.Cause(ctx)
		}
	}
}

// exclude keeps every other process from deciding anything until unlock is called.
func (b *Budget) exclude() (unlock func(), err error) {
	if b.dir == "" {
		return nil, os.ErrNotExist
	}
	mutex := flock.New(filepath.Join(b.dir, "lock"))
	patience, cancel := context.WithTimeout(context.Background(), 10*time.Second) // its holder may be suspended
	defer cancel()
	_, err = mutex.TryLockContext(patience, time.Millisecond)
	return func() { _ = mutex.Close() }, err
}

// try enters the claim if it is new, and grants it if it fits.
func (b *Budget) try(lease *Lease, want Want, skipStopped bool) (position int, err error) {
	unlock, err := b.exclude()
	if err != nil {
		return 0, err
	}
	defer unlock()
	if lease.lock == nil {
		lease.lock = flock.New(lease.path())
		if err := lease.lock.Lock(); err != nil {
			return 0, err
		}
	}
	claim := lease.claim
	cpus, position := admit(b.Capacity, b.others(claim, skipStopped), claim, want)
	if cpus == 0 {
		return position, nil
	}
	claim.holding, claim.Share, lease.CPUs = true, Share{cpus, int64(cpus) * want.Memory}, cpus
	return 0, lease.change(claim)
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
