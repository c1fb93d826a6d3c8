package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"archc/internal/list"
)

// compileAtOnce starts compiles together under a budget of memory, with a CPU for each.
func (s *sandbox) compileAtOnce(n int, memory, args string) cost {
	return s.measure(fmt.Sprintf(`export ARCHC_TARGETS=a100 ARCHC_JOBS=%d ARCHC_MEMORY=%s
		for i in $(seq %[1]d); do archc nvcc -c -arch=sm_80 %[3]s -o $i.o & pids+=($!); done
		for pid in ${pids[@]}; do wait $pid; done; archc verify [0-9]*.o`, n, memory, args))
}

func TestMemoryBudget(t *testing.T) {
	t.Parallel()
	// Unchecked, these take over 1 GB together.
	c := newSandbox(t, "DEV_TOOLS").compileAtOnce(8, "900MB", "$TESTDATA/visionops/csrc/nms.cu")
	if c.memory > 900e6 {
		t.Errorf("the compiles held %d bytes at once", c.memory)
	}
	// A step larger than the whole budget still runs.
	newSandbox(t, "DEV_TOOLS").compileAtOnce(2, "64MB", "$TESTDATA/sources/k.cu")
}

// killedOnceCompiler is a host compiler that dies as if the kernel had no memory for it, the first time only.
const killedOnceCompiler = `#!/bin/bash
[[ $* == *cudafe1.cpp* ]] && mkdir once 2>/dev/null && kill -9 $$
exec g++ "$@"
`

func TestStepKilledForMemoryRunsAgainAlone(t *testing.T) {
	t.Parallel()
	const compile = "nvcc -ccbin hungry/g++ -c $TESTDATA/sources/k.cu"
	for _, pipeline := range []string{"true", "false"} {
		s := newSandbox(t, "DEV_TOOLS")
		s.write("hungry/g++", killedOnceCompiler)
		r := s.try("archc run --target t4 --jobs 1 --pipeline=" + pipeline + " -- " + compile)
		if r.status != 0 || !strings.Contains(r.stderr, "for lack of memory") {
			t.Errorf("pipeline=%s: %+v", pipeline, r)
		}
	}
}

// mostPrograms builds under a budget of four CPUs, and returns the most programs that ran at once. The comparison of
// added code is not counted: it runs inside the shim, and takes no share of the budget.
func (s *sandbox) mostPrograms(line string) int {
	s.run("archc run --target t4,a100,a10 --jobs 4 --trace trace.json -- " + line)
	steps := s.trace()
	lanes := slices.Max(list.Map(steps, func(e traceEvent) int { return e.Lane }))
	if most := mostAtOnce(steps); lanes != most {
		s.t.Errorf("the trace has %d lanes for %d steps at once", lanes, most)
	}
	return mostAtOnce(list.Filter(steps, func(e traceEvent) bool { return !strings.HasSuffix(e.Name, ": compare") }))
}

func mostAtOnce(steps []traceEvent) (most int) {
	for _, step := range steps {
		isRunning := func(e traceEvent) bool { return e.Start <= step.Start && step.Start < e.Start+e.Duration }
		most = max(most, list.Count(steps, isRunning))
	}
	return most
}

// mostInLog returns the most CPUs in use at once, by a log that has N where a program took N and -N where it ended.
func mostInLog(log string) (most int) {
	inUse := 0
	for change := range strings.FieldsSeq(log) {
		inUse += must(strconv.Atoi(change))
		most = max(most, inUse)
	}
	return most
}

func TestStepsShareTheBudgetAndMakesJobs(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("Makefile", "all: k.o other.o\nk.o other.o: %.o:\n\t+nvcc -c $(TESTDATA)/sources/$*.cu -arch=sm_80\n")
	for flags, want := range map[string]int{"-j8": 4, "-j3": 3, "-j2 --jobserver-style=pipe": 2} {
		if got := s.mostPrograms("make -B " + flags); got != want {
			t.Errorf("make %s: %d steps at once, want %d", flags, got, want)
		}
	}
}

// countingNVCC logs the threads that each compile takes and gives back.
const countingNVCC = `#!/bin/bash
[[ " $* " == *" -c "* ]] || exec $DEV_TOOLS/bin/nvcc "$@"
threads=$(sed -E 's/.*--threads ([0-9]+).*/\1/; t; s/.*/1/' <<<"$*")
echo $threads >>log; $DEV_TOOLS/bin/nvcc "$@"; status=$?; echo -$threads >>log
exit $status
`

func TestThreadsStayWithinTheBudget(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("counting/nvcc", countingNVCC)
	s.run(`export ARCHC_TARGETS=t4,h100,l4 ARCHC_JOBS=3 ARCHC_PIPELINE=0 ARCHC_NVCC=counting/nvcc
		compile() { archc nvcc -c $TESTDATA/sources/k.cu -arch=sm_80 --threads 8 -o k$1.o; }
		compile 0
		for i in 1 2 3 4 5; do compile $i & done
		wait; ls k[0-5].o | wc -l | grep -x 6`)
	log := s.read("log")
	if most := mostInLog(log); most > 3 {
		t.Errorf("%d threads at once:\n%s", most, log)
	}
	if first := strings.Fields(log)[0]; first != "3" {
		t.Errorf("a compile alone got %s threads, want 3", first)
	}
}

func TestALineThatWaitsForItsSourceHoldsNoShare(t *testing.T) {
	t.Parallel()
	newSandbox(t, "DEV_TOOLS").run(`export ARCHC_TARGETS=t4 ARCHC_JOBS=1
		N="timeout 300 archc nvcc -arch=sm_75 -fatbin"; cp $TESTDATA/sources/k.cu .
		(sleep 1; $N k.cu; cat k.cu) | $N -x cu - -o piped.fatbin
		$N -x cu <(sleep 1; $N k.cu >&2; cat k.cu) -o substituted.fatbin
		archc verify --expect scale_kernel piped.fatbin; archc verify --expect scale_kernel substituted.fatbin`)
}
