package patch

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"archc/compiler/budget"
	"archc/internal/fatbin"
)

// Workshop is where one plan's new entries are made, and kept until the file is written.
type Workshop struct {
	Folder string   // a temporary one, for the assemblers
	Spool  *os.File // an empty one, for the entries
	Budget func() *budget.Budget
	Done   atomic.Int64 // how many images have been assembled

	end atomic.Int64 // of the spool
}

// Make assembles and repacks what the plan needs. The plan may turn out to change nothing, as not every image shrinks.
func (p *Plan) Make(ctx context.Context, w *Workshop) error {
	if err := w.assembleAll(ctx, p.added()); err != nil {
		return err
	}
	return p.inParallel(ctx, func(_ int, c *container) error {
		for _, e := range c.entries {
			if e.stored != nil {
				continue
			}
			data, err := e.image.Repack(e.packing)
			if err != nil {
				return err
			}
			if p.Command == Slimming && int64(len(data)) >= e.image.Size {
				*e = *keep(e.image)
			} else if err := w.store(e, data); err != nil {
				return err
			}
		}
		return nil
	})
}

// store keeps an entry's bytes in the spool. Several goroutines may store at once.
func (w *Workshop) store(e *entry, data []byte) error {
	size := int64(len(data))
	at := w.end.Add(size) - size
	e.stored = io.NewSectionReader(w.Spool, at, size)
	_, err := w.Spool.WriteAt(data, at)
	return err
}

// assembleAll starts the largest first, so that none is left to run alone at the end.
func (w *Workshop) assembleAll(ctx context.Context, added []*entry) error {
	const leastMemory, memoryPerByte = 100 << 20, 20
	slices.SortStableFunc(added, func(a, b *entry) int { return cmp.Compare(b.sass.size(), a.sass.size()) })
	group, running := errgroup.WithContext(ctx)
	for _, e := range added {
		want := budget.Want{CPUs: 1, Memory: leastMemory + memoryPerByte*e.sass.size()}
		lease, err := w.Budget().Acquire(running, want)
		if err != nil {
			break
		}
		group.Go(func() error {
			defer lease.Release()
			cubin, err := e.sass.make(running, w.Folder, lease)
			if err != nil {
				return err
			}
			data, err := fatbin.NewEntry(cubin, e.sass.arch, e.sass.model, e.packing)
			if err != nil {
				return err
			}
			w.Done.Add(1)
			return w.store(e, data)
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

// inParallel does some work for each container, on as many CPUs as their largest images leave room for.
func (p *Plan) inParallel(ctx context.Context, work func(i int, c *container) error) error {
	const unpackedAtOnce = 48 << 20 // bounds the images that are in memory together; a larger one is there alone
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	room := semaphore.NewWeighted(unpackedAtOnce)
	for i, c := range p.containers {
		var largest int64
		for _, img := range c.Images {
			largest = max(largest, min(img.RawSize, unpackedAtOnce))
		}
		if running.Err() != nil || room.Acquire(running, largest) != nil {
			break
		}
		group.Go(func() error {
			defer room.Release(largest)
			return work(i, c)
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}
