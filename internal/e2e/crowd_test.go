package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// waitingNVCC copies a real object in the place of compiling. It logs when it starts and ends, and waits meanwhile for
// a lock that the test may hold.
const waitingNVCC = `#!/bin/bash
[[ " $* " == *" -c "* ]] || exec $DEV_TOOLS/bin/nvcc "$@"
[[ " $* " == *" --dryrun "* ]] && exit 1
[[ $* =~ -o\ ([^ ]+) ]]
echo 1 >>log; flock -s hold sleep 0.02; cp made.o "${BASH_REMATCH[1]}"; echo -1 >>log
`

// crowd is many shims under a budget of two CPUs, whose steps do not end until finish is called.
type crowd struct {
	*sandbox
	shims []*exec.Cmd
	hold  *flock.Flock
}

func startCrowd(t *testing.T, size int) crowd {
	s := newSandbox(t, "DEV_TOOLS")
	s.write("waiting/nvcc", waitingNVCC)
	s.run("cp $TESTDATA/sources/k.cu .; nvcc -c k.cu -arch=sm_75 -o made.o; touch log")
	s.setenv("ARCHC_TARGETS=t4", "ARCHC_JOBS=2", "ARCHC_NVCC=waiting/nvcc")
	c := crowd{sandbox: s, hold: flock.New(s.path("hold"))}
	must(0, c.hold.Lock())
	for i := range size {
		shim := s.start(fmt.Sprintf("exec archc nvcc -c k.cu -arch=sm_75 -o %d.o", i))
		t.Cleanup(func() { _ = syscall.Kill(-shim.Process.Pid, syscall.SIGKILL) })
		c.shims = append(c.shims, shim)
	}
	s.waitFor("every shim to claim a share", func() bool {
		claims := must(filepath.Glob(s.path(".home/.cache/archc/slots/*/*.waits")))
		return len(claims) == size && s.read("log") != ""
	})
	return c
}

// finish lets the steps end, waits for some of the shims, and returns the most steps that have run at once.
func (c crowd) finish(shims []*exec.Cmd) int {
	must(0, c.hold.Unlock())
	for _, shim := range shims {
		if err := shim.Wait(); err != nil {
			c.t.Errorf("a shim failed: %v", err)
		}
	}
	return mostInLog(c.read("log"))
}

func TestACrowdOfShimsKeepsToTheBudget(t *testing.T) {
	t.Parallel()
	c := startCrowd(t, 24)
	// Every third is suspended, whether it holds a share or waits. That must hold up none of the others.
	var suspended, others []*exec.Cmd
	for i, shim := range c.shims {
		if i%3 == 0 {
			must(0, shim.Process.Signal(syscall.SIGSTOP))
			suspended = append(suspended, shim)
		} else {
			others = append(others, shim)
		}
	}
	c.finish(others)
	for _, shim := range suspended {
		must(0, shim.Process.Signal(syscall.SIGCONT))
	}
	if most := c.finish(suspended); most > 2 {
		t.Errorf("%d steps ran at once", most)
	}
}

// cpuTime is what a process has used itself, in all its threads.
func cpuTime(pid int) (total time.Duration) {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
		var nanoseconds int64
		must(fmt.Sscan(string(must(os.ReadFile(path))), &nanoseconds))
		total += time.Duration(nanoseconds)
	}
	return total
}

// TestLoad keeps 200 shims waiting for longer than any timeout that archc has. It measures them, so it runs alone.
func TestLoad(t *testing.T) {
	const size, wait = 200, 30 * time.Second
	c := startCrowd(t, size)
	before := make([]time.Duration, size)
	for i, shim := range c.shims {
		before[i] = cpuTime(shim.Process.Pid)
	}
	time.Sleep(wait)
	percents := make([]float64, size) // of a core
	var sum float64
	for i, shim := range c.shims {
		percents[i] = 100 * ratio(cpuTime(shim.Process.Pid)-before[i], wait)
		sum += percents[i]
	}
	start := time.Now()
	most := c.finish(c.shims)
	t.Logf("waiting, a shim used %.3f%% of a core on average and %.3f%% at most; then all ran in %.1f s, %d at once",
		sum/size, slices.Max(percents), time.Since(start).Seconds(), most)
	if most != 2 || slices.Max(percents) >= 1 {
		t.Error("want two steps at once, and under 1% each")
	}
}
