package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// start starts a line and does not wait for it.
func (s *sandbox) start(line string) *exec.Cmd {
	s.t.Helper()
	cmd := s.command(line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // away from any terminal that the tests run in
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	return cmd
}

// processes lists the processes whose folder is in the sandbox.
func (s *sandbox) processes() []int {
	var pids []int
	for _, link := range must(filepath.Glob("/proc/[0-9]*/cwd")) {
		if cwd, err := os.Readlink(link); err == nil && strings.HasPrefix(cwd+"/", s.dir+"/") {
			pids = append(pids, must(strconv.Atoi(filepath.Base(filepath.Dir(link)))))
		}
	}
	return pids
}

// procFile reads one of a process's files in /proc. It is empty if the process has ended.
func procFile(pid int, name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(data)
}

func (s *sandbox) waitFor(what string, done func() bool) {
	s.t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			s.t.Fatal("gave up waiting for " + what)
		}
	}
}

func (s *sandbox) waitForFile(name string) {
	s.t.Helper()
	s.waitFor("the file "+name, func() bool { return s.exists(name) })
}

func (s *sandbox) waitForProcesses() {
	s.t.Helper()
	s.waitFor("every process to end", func() bool { return len(s.processes()) == 0 })
}

// cost is what a line of shell took.
type cost struct {
	wall, cpu time.Duration
	memory    int64 // the most bytes that all its processes held at once, sampled
}

func (c cost) String() string {
	return fmt.Sprintf("%7.2f s wall %7.2f s CPU %6d MB", c.wall.Seconds(), c.cpu.Seconds(), c.memory/1e6)
}

// measure runs a line that must succeed.
func (s *sandbox) measure(line string) cost {
	s.t.Helper()
	cmd := s.command(line)
	ended, peak := make(chan struct{}), make(chan int64)
	go func() { peak <- s.peakMemory(ended) }()

	start := time.Now()
	out, err := cmd.CombinedOutput()
	wall := time.Since(start)
	close(ended)
	memory := <-peak
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return cost{wall: wall, cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), memory: memory}
}

// peakMemory samples the memory of the sandbox's processes until a channel is closed, and returns the largest sum.
func (s *sandbox) peakMemory(ended <-chan struct{}) (peak int64) {
	for {
		select {
		case <-ended:
			return peak
		case <-time.After(100 * time.Millisecond):
		}
		var total int64
		for _, pid := range s.processes() {
			var size, pages int64
			_, _ = fmt.Sscan(procFile(pid, "statm"), &size, &pages)
			total += pages * int64(os.Getpagesize())
		}
		peak = max(peak, total)
	}
}
