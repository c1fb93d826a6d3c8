package e2e

import (
	"fmt"
	"os"
	"time"

	"archc/internal/ui"
)

// cost is what a shell line took.
type cost struct {
	wall, cpu time.Duration
	together  int64 // the peak memory of all its processes at once, sampled
}

func (c cost) String() string {
	return fmt.Sprintf("%7.2f s wall %7.2f s CPU %6d MB", c.wall.Seconds(), c.cpu.Seconds(), c.together/1e6)
}

func (s *sandbox) measure(line string) cost {
	s.t.Helper()
	var c cost
	stop := ui.Every(100*time.Millisecond, func() {
		var total int64
		for _, pid := range running(s.dir) {
			var size, pages int64
			statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
			_, _ = fmt.Sscan(string(statm), &size, &pages)
			total += pages * int64(os.Getpagesize())
		}
		c.together = max(c.together, total)
	})
	cmd, start := s.command(line), time.Now()
	out, err := cmd.CombinedOutput()
	wall := time.Since(start)
	if stop(); err != nil {
		s.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	c.wall, c.cpu = wall, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	return c
}
