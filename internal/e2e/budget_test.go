package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
)

// standInNVCC copies a real object in the place of compiling. It logs when it starts and ends, and waits meanwhile for
// a lock that the test may hold.
const standInNVCC = `#!/bin/bash
[[ " $* " == *" -c "* ]] || exec $DEV_TOOLS/bin/nvcc "$@"
[[ " $* " == *" --dryrun "* ]] && exit 1
[[ $* =~ -o\ ([^ ]+) ]]
echo 1 >>log; flock -s gate sleep 0.02; cp made.o "${BASH_REMATCH[1]}"; echo -1 >>log
`

// crowd is many shims under a budget of two CPUs, whose steps do not end until it is opened.
type crowd struct {
	*sandbox
	shims []*exec.Cmd
	gate  *flock.Flock
}

func startCrowd(t *testing.T, size int) crowd {
	c := crowd{sandbox: newSandbox(t, "DEV_TOOLS")}
	c.write("stand-in/nvcc", standInNVCC)
	c.run("cp $TESTDATA/sources/k.cu .; nvcc -c k.cu -arch=sm_75 -o made.o; touch log")
	c.gate = flock.New(filepath.Join(c.dir, "gate"))
	must(0, c.gate.Lock())
	for i := range size {
		shim := c.start(fmt.Sprintf("ARCHC_TARGETS=t4 ARCHC_JOBS=2 ARCHC_NVCC=stand-in/nvcc exec archc nvcc -c k.cu -arch=sm_75 -o %d.o", i))
		t.Cleanup(func() { _ = syscall.Kill(-shim.Process.Pid, syscall.SIGKILL) })
		c.shims = append(c.shims, shim)
	}
	waitFor(t, "every shim to claim a share", func() bool {
		return len(must(filepath.Glob(c.dir+"/.home/.cache/archc/slots/*/*.waits"))) == size && c.read("log") != ""
	})
	return c
}

// finish lets the steps end, and returns the most that ran at once.
func (c crowd) finish(shims []*exec.Cmd) (most int) {
	must(0, c.gate.Unlock())
	for _, shim := range shims {
		if err := shim.Wait(); err != nil {
			c.t.Errorf("a shim failed: %v", err)
		}
	}
	running := 0
	for change := range strings.FieldsSeq(c.read("log")) {
		running += must(strconv.Atoi(change))
		most = max(most, running)
	}
	return most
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

func TestALineThatWaitsForItsSourceHoldsNoShare(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.run(`export ARCHC_TARGETS=t4 ARCHC_JOBS=1; N="timeout 300 archc nvcc -arch=sm_75 -fatbin"; cp $TESTDATA/sources/k.cu .
		(sleep 1; $N k.cu; cat k.cu) | $N -x cu - -o piped.fatbin
		$N -x cu <(sleep 1; $N k.cu >&2; cat k.cu) -o substituted.fatbin
		archc verify --expect scale_kernel piped.fatbin; archc verify --expect scale_kernel substituted.fatbin`)
}
