package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// running lists the processes whose folder is under dir.
func running(dir string) []int {
	var pids []int
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if cwd, err := os.Readlink(link); err == nil && strings.HasPrefix(cwd+"/", dir+"/") {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func waitFor(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func (s *sandbox) start(line string) *exec.Cmd {
	s.t.Helper()
	cmd := s.command(line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // away from any terminal that the tests run in
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	return cmd
}

// stallingCompiler is a host compiler that writes half of an object and then hangs, deaf to signals.
const stallingCompiler = `#!/bin/bash
[[ " $* " == *" -c "* && " $* " == *cudafe1.cpp* ]] || exec g++ "$@"
echo half >"${@: -1}"
trap '' INT TERM HUP
touch stalled
sleep 600
`

func TestInterruptLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		signal  syscall.Signal
		command string
	}{
		{syscall.SIGINT, "archc nvcc"}, {syscall.SIGTERM, "env ARCHC_PIPELINE=0 archc nvcc"}, {syscall.SIGHUP, "archc run -- nvcc"},
	} {
		t.Run(c.signal.String(), func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, "DEV_TOOLS")
			s.write("stall/g++", stallingCompiler)
			cmd := s.start(`cp $TESTDATA/sources/k.cu .; export ARCHC_TARGETS=t4; exec ` + c.command + ` -ccbin stall/g++ -c k.cu -MD -o k.o`)
			waitFor(t, "the host compile", func() bool { return s.try("test -e stalled").status == 0 })
			if err := cmd.Process.Signal(c.signal); err != nil {
				t.Fatal(err)
			}
			_ = cmd.Wait()
			if status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != c.signal {
				t.Errorf("ended with %v", cmd.ProcessState)
			}
			if left := running(s.dir); left != nil {
				t.Errorf("processes %v are left", left)
			}
			if left := s.run("ls -A . .tmp | tr '\n' ' '"); left != ".: .home .tmp k.cu stall stalled  .tmp: " {
				t.Errorf("files are left: %s", left)
			}
		})
	}
}

func TestThreadsStayWithinTheBudget(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("counting/nvcc", `#!/bin/bash
[[ " $* " == *" -c "* ]] || exec $DEV_TOOLS/bin/nvcc "$@"
threads=$(sed -E 's/.*--threads ([0-9]+).*/\1/; t; s/.*/1/' <<<"$*")
echo $threads >>log; $DEV_TOOLS/bin/nvcc "$@"; status=$?; echo -$threads >>log
exit $status
`)
	const compile = "archc nvcc -c $TESTDATA/sources/k.cu -arch=sm_80 --threads 8 -o k%d.o"
	line := "export ARCHC_TARGETS=t4,h100,l4 ARCHC_JOBS=3 ARCHC_PIPELINE=0 ARCHC_NVCC=counting/nvcc; " + fmt.Sprintf(compile, 0) + "; "
	for i := range 5 {
		line += fmt.Sprintf(compile, i+1) + " & "
	}
	s.run(line + "wait; ls k[0-5].o | wc -l | grep -x 6")
	busy := 0
	log := strings.Fields(s.read("log"))
	for _, change := range log {
		n, _ := strconv.Atoi(change)
		if busy += n; busy > 3 {
			t.Fatalf("%d threads at once: %v", busy, log)
		}
	}
	if log[0] != "3" {
		t.Errorf("a compile alone got %s threads, want 3", log[0])
	}
}

// cicc can deadlock in its handler for SIGTERM, and a killed shim cannot follow that up.
func TestStepThatIsDeafEndsWithAKilledShim(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("deaf/g++", strings.Replace(stallingCompiler, "sleep", "exec sleep", 1))
	cmd := s.start("export ARCHC_TARGETS=t4 ARCHC_JOBS=2; exec archc nvcc -ccbin deaf/g++ -c $TESTDATA/sources/k.cu")
	waitFor(t, "the host compile", func() bool { return s.try("test -e stalled").status == 0 })
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait() // it was killed
	waitFor(t, "the step to end", func() bool { return running(s.dir) == nil })
}
