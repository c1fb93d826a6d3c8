package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/run"
)

// products lists what a build left in a folder: each object's fatbins and symbols, each dependency file, and
// the names of the rest.
const products = `find . -type f | sort | while read -r f; do echo "$f"; case $f in
	*.o | *.a) readelf -x .nv_fatbin -x __nv_relfatbin "$f" 2>/dev/null | cksum; nm "$f" ;;
	*.fatbin) cksum <"$f" ;;
	*.d) cat "$f" ;;
	esac; done`

// checkPipeline compares the pipeline's result for a line with that of nvcc itself under the same rewritten flags.
func checkPipeline(t *testing.T, s *sandbox, line tableLine, piped result) {
	events := record.Journal(filepath.Join(s.dir, "journal"))
	took := slices.ContainsFunc(events, func(e record.Event) bool {
		return slices.ContainsFunc(e.Steps, func(step record.Step) bool { return step.Name != "nvcc" })
	})
	if t.Log("took the pipeline:", took); took != line.piped {
		t.Errorf("took the pipeline: %v, want %v; %+v", took, line.piped, events)
	}
	if !took {
		return
	}
	whole := "export ARCHC_PIPELINE=0 ARCHC_JOBS=1; " + s.withShim()
	if want := s.fresh(whole+line.shell, "whole"); want != piped {
		t.Errorf("nvcc ends with %+v", want)
	}
	made := func(folder string) []string { return strings.Split(s.run("cd "+folder+"; "+products), "\n") }
	got, want := made("shimmed"), made("whole")
	if slices.Equal(got, want) {
		return
	}
	// Debugging information holds temporary names, so there two runs of nvcc differ too.
	s.fresh(whole+line.shell, "again")
	again := made("again")
	if len(got) != len(want) || len(again) != len(want) {
		t.Fatalf("the pipeline made %q, and nvcc %q", got, want)
	}
	for i := range want {
		if want[i] != again[i] {
			t.Logf("two runs of nvcc differ: %s, %s", want[i], again[i])
		} else if got[i] != want[i] {
			t.Errorf("the pipeline made %q, and nvcc %q", got[i], want[i])
		}
	}
}

// atOnce starts compiles together under a budget of memory, with a CPU for each.
func (s *sandbox) atOnce(n int, memory, args string) cost {
	return s.measure(fmt.Sprintf(`export ARCHC_TARGETS=a100 ARCHC_JOBS=%d ARCHC_MEMORY=%s
		for i in $(seq %[1]d); do archc nvcc -c -arch=sm_80 %[3]s -o $i.o & pids+=($!); done
		for pid in ${pids[@]}; do wait $pid; done; archc verify [0-9]*.o`, n, memory, args))
}

func TestMemoryBudget(t *testing.T) {
	t.Parallel()
	// Unchecked, these take over 1 GB together.
	if c := newSandbox(t, "DEV_TOOLS").atOnce(8, "900MB", "$TESTDATA/visionops/csrc/nms.cu"); c.together > 900e6 {
		t.Errorf("the compiles held %d bytes at once", c.together)
	}
	// A step larger than the whole budget still runs.
	newSandbox(t, "DEV_TOOLS").atOnce(2, "64MB", "$TESTDATA/sources/k.cu")
}

func TestStepKilledForMemoryRunsAgainAlone(t *testing.T) {
	t.Parallel()
	for _, pipeline := range []string{"true", "false"} {
		s := newSandbox(t, "DEV_TOOLS")
		s.write("hungry/g++", "#!/bin/bash\n[[ $* == *cudafe1.cpp* ]] && mkdir once 2>/dev/null && kill -9 $$\nexec g++ \"$@\"\n")
		r := s.try("archc run --target t4 --jobs 1 --pipeline=" + pipeline + " -- nvcc -ccbin hungry/g++ -c $TESTDATA/sources/k.cu")
		if r.status != 0 || !strings.Contains(r.stderr, "for lack of memory") {
			t.Errorf("pipeline=%s: %+v", pipeline, r)
		}
	}
}

// busiest returns the most programs that ran at once, by a run's trace. The comparison of added code is not counted:
// it runs inside the shim, and takes no share of the budget.
func busiest(s *sandbox, line string) int {
	s.run("archc run --target t4,a100,a10 --jobs 4 --trace trace.json -- " + line)
	steps := decode[run.Trace](s.t, s.read("trace.json")).Events
	lanes := slices.MaxFunc(steps, func(a, b run.TraceEvent) int { return a.Lane - b.Lane }).Lane
	if most := mostAtOnce(steps); lanes != most {
		s.t.Errorf("the trace has %d lanes for %d steps at once", lanes, most)
	}
	return mostAtOnce(list.Filter(steps, func(e run.TraceEvent) bool { return !strings.HasSuffix(e.Name, ": compare") }))
}

func mostAtOnce(steps []run.TraceEvent) (most int) {
	for _, e := range steps {
		isRunning := func(o run.TraceEvent) bool { return o.Start <= e.Start && e.Start < o.Start+o.Duration }
		most = max(most, len(list.Filter(steps, isRunning)))
	}
	return most
}

func TestStepsShareTheBudgetAndMakesJobs(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("Makefile", "all: k.o other.o\nk.o other.o: %.o:\n\t+nvcc -c $(TESTDATA)/sources/$*.cu -arch=sm_80\n")
	for line, want := range map[string]int{"make -B -j8": 4, "make -B -j3": 3, "make -B -j2 --jobserver-style=pipe": 2} {
		if got := busiest(s, line); got != want {
			t.Errorf("%s: %d steps at once, want %d", line, got, want)
		}
	}
}

func TestKills(t *testing.T) {
	t.Parallel()
	testKills(t, "DEV_TOOLS", 6)
}

// testKills kills the shim, or one of its steps, at seeded moments.
func testKills(t *testing.T, toolkit string, kills int) {
	s := newSandbox(t, toolkit)
	const compile = "export ARCHC_TARGETS=t4 ARCHC_JOBS=2; exec archc nvcc -c $TESTDATA/sources/k.cu -arch=sm_80 -MD"
	full := s.measure(compile).wall
	whole := s.run(products + " | grep -A99999 -x ./k.d")
	random := rand.New(rand.NewPCG(1, 2))
	for range kills {
		s.run("rm -f k.o k.d")
		cmd := s.start(compile)
		time.Sleep(time.Duration(random.Float64() * float64(full)))
		victim, signal := cmd.Process.Pid, []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT}[random.IntN(4)]
		if pids, pick := running(s.dir), random.IntN(8); pick < 4 && len(pids) > 0 {
			victim = pids[len(pids)-1-pick%len(pids)]
		}
		_ = syscall.Kill(victim, signal) // it may just have ended
		err := cmd.Wait()
		waitFor(t, "the steps to end", func() bool { return running(s.dir) == nil })
		if _, missing := os.Stat(filepath.Join(s.dir, "k.o")); (missing == nil || err == nil) && s.run(products+" | grep -A99999 -x ./k.d") != whole {
			t.Fatalf("after %v, the output is not whole", signal)
		}
	}
	if got := busiest(s, "nvcc -c $TESTDATA/sources/k.cu"); got != 4 {
		t.Errorf("the next build got %d of 4 slots", got)
	}
	if left := s.run("ls -A .tmp; ls -A .home/.cache/archc/slots/* | grep -v '^lock$' || true"); left != "" {
		t.Errorf("left behind: %s", left)
	}
}
