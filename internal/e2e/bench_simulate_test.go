//go:build torch

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"archc/internal/record"
)

// BenchmarkCluster measures no cluster. It records the steps of one source, and replays those of a project of 32.
func BenchmarkCluster(b *testing.B) {
	const sources, cores = 32, 8
	s := newSandbox(b, "DEV_TORCH")
	for _, level := range []string{"false", "max"} {
		s.run(fmt.Sprintf(journaled, level) + "archc " + benchLine + "bench/aten.cu" + gencodes(eightArchs...))
		project := slices.Repeat(s.journal(level), sources)
		for _, allocated := range []int{0, 32, 128} {
			b.ReportMetric(simulate(project, cores, allocated), fmt.Sprintf("simulated-%s-%d-allocated-s", level, allocated))
		}
	}
}

// simulate replays recorded steps, longest path first, and returns when the last ends. If CPUs are allocated on a
// cluster, the heavy steps take those, and the time of an srun besides.
func simulate(events []record.Event, cores, allocated int) float64 {
	const srun = 0.1
	type job struct {
		seconds, rank, end float64
		free               *int // the CPUs of where it runs
		needs              []*job
	}
	var waiting, running []*job
	for _, e := range events {
		first := len(waiting)
		for _, s := range e.Steps {
			j := &job{seconds: s.Seconds, free: &cores}
			if allocated > 0 && slices.Contains([]string{"cudafe++", "cicc", "cicc-trimmed", "ptxas", "host"}, strings.Fields(s.Name)[0]) {
				j.seconds, j.free = j.seconds+srun, &allocated
			}
			for _, n := range s.Needs {
				j.needs = append(j.needs, waiting[first+n])
			}
			waiting = append(waiting, j)
		}
	}
	for _, j := range slices.Backward(waiting) {
		j.rank += j.seconds
		for _, n := range j.needs {
			n.rank = max(n.rank, j.rank)
		}
	}
	slices.SortStableFunc(waiting, func(a, b *job) int { return cmp.Compare(b.rank, a.rank) })
	for now := 0.0; ; {
		i := slices.IndexFunc(waiting, func(j *job) bool {
			return *j.free > 0 && !slices.ContainsFunc(j.needs, func(n *job) bool { return n.end == 0 || n.end > now })
		})
		switch {
		case i >= 0:
			j := waiting[i]
			j.end, waiting, running = now+j.seconds, slices.Delete(waiting, i, i+1), append(running, j)
			*j.free--
		case len(running) == 0:
			return now
		default:
			slices.SortFunc(running, func(a, b *job) int { return cmp.Compare(a.end, b.end) })
			*running[0].free++
			now, running = running[0].end, running[1:]
		}
	}
}
