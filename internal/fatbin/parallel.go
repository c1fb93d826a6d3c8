package fatbin

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// InParallel calls work with the index of each of some containers, on several CPUs. The largest go first, so that the
// memory for their images serves all the others. A panic in work goes on in the caller.
func InParallel(containers []*Container, work func(i int)) {
	const mostWorkers = 8
	order := make([]int, len(containers))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(containers[b].Size, containers[a].Size) })

	var next atomic.Int64
	var failure atomic.Pointer[any]
	drain := func() {
		defer func() {
			if p := recover(); p != nil {
				failure.Store(&p)
			}
		}()
		for n := next.Add(1); n <= int64(len(order)); n = next.Add(1) {
			work(order[n-1])
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), mostWorkers, len(order)) - 1 {
		others.Go(drain)
	}
	drain()
	others.Wait()
	if p := failure.Load(); p != nil {
		panic(*p)
	}
}
