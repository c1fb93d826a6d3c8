package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"archc/internal/list"
	"archc/internal/text"
)

// This file has what the benchmarks share. `./dev bench` runs them.

// inTurn measures lines in turn, several times over, and returns the median cost of each.
func (s *sandbox) inTurn(rounds int, lines ...string) []cost {
	samples := make([][]cost, len(lines))
	for range rounds {
		for i, line := range lines {
			samples[i] = append(samples[i], s.measure(line))
		}
	}
	return list.Map(samples, medianCost)
}

// medianCost is the run of median length, with the median CPU time of all runs.
func medianCost(runs []cost) cost {
	slices.SortFunc(runs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	middle := runs[len(runs)/2]
	middle.cpu = median(list.Map(runs, func(c cost) time.Duration { return c.cpu }))
	return middle
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }

// peakScript runs a line and prints the most kB that it held. The parent is small, as a child starts with its size.
const peakScript = `import os, sys
pid = os.posix_spawn("/bin/sh", ["sh", "-c", "exec >/dev/null " + sys.argv[1]], os.environ)
print(os.wait4(pid, 0)[2].ru_maxrss)`

// peakMB returns the most memory that one command held.
func (s *sandbox) peakMB(line string) float64 {
	var kB float64
	must(fmt.Sscan(s.run("python -S -c "+text.Quote(peakScript)+" "+text.Quote(line)), &kB))
	return kB / 1000
}

// warm reads files, so that no measurement waits for the disk.
func (s *sandbox) warm(paths string) { s.run("cat " + paths + " >/dev/null") }
