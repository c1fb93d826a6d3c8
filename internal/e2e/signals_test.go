package e2e

import (
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"
)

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
	for signal, command := range map[syscall.Signal]string{
		syscall.SIGINT:  "archc nvcc",
		syscall.SIGTERM: "env ARCHC_PIPELINE=0 archc nvcc",
		syscall.SIGHUP:  "archc run -- nvcc",
	} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, "DEV_TOOLS")
			s.write("stall/g++", stallingCompiler)
			s.run("cp $TESTDATA/sources/k.cu .")
			cmd := s.start("export ARCHC_TARGETS=t4; exec " + command + " -ccbin stall/g++ -c k.cu -MD -o k.o")
			s.waitForFile("stalled")
			must(0, cmd.Process.Signal(signal))
			_ = cmd.Wait()
			if status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != signal {
				t.Errorf("ended with %v", cmd.ProcessState)
			}
			if left := s.processes(); len(left) > 0 {
				t.Errorf("processes %v are left", left)
			}
			if left := s.run("ls -A . .tmp | tr '\n' ' '"); left != ".: .home .tmp k.cu stall stalled  .tmp: " {
				t.Errorf("files are left: %s", left)
			}
		})
	}
}

// cicc can deadlock in its handler for SIGTERM, and a killed shim cannot follow that up.
func TestStepThatIsDeafEndsWithAKilledShim(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("deaf/g++", strings.Replace(stallingCompiler, "sleep", "exec sleep", 1))
	cmd := s.start("export ARCHC_TARGETS=t4 ARCHC_JOBS=2; exec archc nvcc -ccbin deaf/g++ -c $TESTDATA/sources/k.cu")
	s.waitForFile("stalled")
	must(0, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	s.waitForProcesses()
}

func TestKills(t *testing.T) {
	t.Parallel()
	testKills(t, "DEV_TOOLS", 12)
}

// testKills kills the shim, or one of its steps, at seeded moments.
func testKills(t *testing.T, toolkit string, kills int) {
	const compile = "export ARCHC_TARGETS=t4 ARCHC_JOBS=2; exec archc nvcc -c $TESTDATA/sources/k.cu -arch=sm_80 -MD"
	const outputs = products + " | grep -A99999 -x ./k.d" // without the files in the sandbox's home
	s := newSandbox(t, toolkit)
	duration := s.measure(compile).wall
	whole := s.run(outputs)
	random := rand.New(rand.NewPCG(1, 2))
	for range kills {
		s.run("rm -f k.o k.d")
		cmd := s.start(compile)
		time.Sleep(time.Duration(random.Float64() * float64(duration)))
		signal := pick(random, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT)
		_ = syscall.Kill(pickVictim(random, cmd.Process.Pid, s.processes()), signal) // it may just have ended
		succeeded := cmd.Wait() == nil
		s.waitForProcesses()
		seemsBuilt := succeeded || s.exists("k.o")
		if seemsBuilt && s.run(outputs) != whole {
			t.Fatalf("after %v, the output is not whole", signal)
		}
	}
	if got := s.mostPrograms("nvcc -c $TESTDATA/sources/k.cu"); got != 4 {
		t.Errorf("the next build got %d of 4 slots", got)
	}
	if left := s.run("ls -A .tmp; ls -A .home/.cache/archc/slots/* | grep -v '^lock$' || true"); left != "" {
		t.Errorf("left behind: %s", left)
	}
}

// pickVictim returns the shim half of the time, and otherwise one of the last four processes of its build.
func pickVictim(random *rand.Rand, shim int, processes []int) int {
	fromEnd := random.IntN(8)
	if fromEnd >= 4 || len(processes) == 0 {
		return shim
	}
	return processes[len(processes)-1-fromEnd%len(processes)]
}
