package patch

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// unpackedAtOnce bounds the images that are in memory together. A larger one has it to itself.
const unpackedAtOnce = 48 << 20

// inParallel does some work for each container, on as many CPUs as their largest images leave room for.
func inParallel(ctx context.Context, containers []container, work func(i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	room := semaphore.NewWeighted(unpackedAtOnce)
	for i, c := range containers {
		var largest int64
		for _, img := range c.was.Images {
			largest = max(largest, min(img.RawSize, unpackedAtOnce))
		}
		if running.Err() != nil || room.Acquire(running, largest) != nil {
			break
		}
		group.Go(func() error {
			defer room.Release(largest)
			return work(i)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}
