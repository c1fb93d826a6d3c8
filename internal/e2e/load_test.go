//go:build load

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// cpuTime is what a process has used itself, in all its threads.
func cpuTime(pid int) (total time.Duration) {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
		var nanoseconds int64
		must(fmt.Sscan(string(must(os.ReadFile(path))), &nanoseconds))
		total += time.Duration(nanoseconds)
	}
	return total
}

// TestLoad keeps 200 shims waiting for longer than any timeout that archc has.
func TestLoad(t *testing.T) {
	const size, wait = 200, 30 * time.Second
	c := startCrowd(t, size)
	used := make([]time.Duration, size)
	for i, shim := range c.shims {
		used[i] = -cpuTime(shim.Process.Pid)
	}
	time.Sleep(wait)
	var sum time.Duration
	for i, shim := range c.shims {
		used[i] += cpuTime(shim.Process.Pid)
		sum += used[i]
	}
	percent := func(d time.Duration) float64 { return 100 * d.Seconds() / wait.Seconds() }
	start := time.Now()
	most := c.finish(c.shims)
	t.Logf("waiting, a shim used %.3f%% of a core on average and %.3f%% at most; then all ran in %.1f s, %d at once",
		percent(sum/size), percent(slices.Max(used)), time.Since(start).Seconds(), most)
	if most != 2 || percent(slices.Max(used)) >= 1 {
		t.Error("want two steps at once, and under 1% each")
	}
}
