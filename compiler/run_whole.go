package compiler

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"archc/archdb"
	"archc/compiler/budget"
	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/rewrite"
	"archc/internal/list"
	"archc/internal/record"
)

// runWhole gives the line in one piece to nvcc, or to a launcher that keeps its misses to itself. It runs within the
// budget, and once more, alone, if it ran out of memory.
func (e execution) runWhole() result {
	whyNotFast := e.route.Why
	var said bytes.Buffer
	if e.route.Way == rewrite.WayCache { // its messages are not read, as sccache's server would hold the pipe open
		whyNotFast = "the launcher runs nvcc itself"
	} else {
		e.out.stderr = io.MultiWriter(e.out.stderr, &said)
	}
	r := e.runWithShare(budget.Want{CPUs: e.threads, Memory: wholeWork(e.plan.Line).Expect()})
	if r.status.Code != 0 && pipeline.Starved(said.Bytes()) {
		e.warn(message("a step of nvcc was killed, most likely for lack of memory; running the line again, alone"))
		starved := r.Steps
		r = e.runWithShare(budget.Alone)
		r.Steps = append(starved, r.Steps...)
	}
	r.Whole = e.route.Why
	r.Fast = record.Fast{Outcome: record.SteppedAside, Why: whyNotFast}
	return r
}

// wholeWork describes a run of nvcc to the budget's memory of such runs.
func wholeWork(line *nvcc.Line) budget.Work {
	return budget.Work{Tool: "nvcc", Source: list.FirstOr(line.Sources(), "link"), Guess: 1 << 30}
}

// runWithShare waits for a share of the budget, and runs the line with a thread for each CPU that it gets.
func (e execution) runWithShare(want budget.Want) (r result) {
	lease, err := e.budget().Acquire(e.ctx, want)
	if err != nil {
		r.outcome, _ = e.interrupted()
		return r
	}
	defer lease.Release()
	isCached := e.route.Way == rewrite.WayCache
	prepare := e.threadedCommand
	if isCached {
		prepare = e.launcherCommand
	}
	cmd, err := prepare(lease.CPUs)
	if err != nil {
		return result{outcome: broken(err)}
	}
	start := time.Now()
	o, usage := e.runCommand(cmd, e.out, lease.Grow)
	switch {
	case cmd.Process == nil: // it could not start, or the interrupt came first
		return result{outcome: o}
	case o.status.Signal != 0:
		removeTemporariesOf(cmd.Process.Pid)
	case o.status.OK() && !isCached: // a cache's hit does not show how much memory the compile takes
		wholeWork(e.plan.Line).Remember(usage.Memory)
	}
	step := record.Step{
		Name: "nvcc", Start: start, Seconds: time.Since(start).Seconds(),
		CPU: usage.CPU.Seconds(), Memory: usage.Memory,
	}
	return result{outcome: o, Threaded: lease.CPUs > 1, Steps: []record.Step{step}}
}

// removeTemporariesOf clears up after an nvcc that was killed, where its files lay outside the scratch folder.
func removeTemporariesOf(pid int) {
	names, _ := fs.Glob(os.DirFS(os.TempDir()), fmt.Sprintf("%s%08x_*", temporaryPrefix, pid))
	for _, name := range names {
		_ = os.Remove(filepath.Join(os.TempDir(), name))
	}
}

// threadedCommand prepares nvcc to run with at most so many threads.
func (e execution) threadedCommand(threads int) (*exec.Cmd, error) {
	line := e.plan.Line
	if own, isNamed := ownThreads(line); isNamed && own > threads {
		line = line.Without(nvcc.Threads)
	}
	if threads > 1 && !line.Has(nvcc.Threads) {
		line = line.With("--threads", strconv.Itoa(threads))
	}
	if !e.Toolkit.NeedsUniqueTemporaries() {
		line = withSteadyNames(line, e.scratch)
	}
	return e.command(line, e.scratch)
}

// withSteadyNames has nvcc name its temporary files after the inputs, and not after its process id. The names end up
// in the output, and below a shim the id varies even where plain nvcc's does not.
func withSteadyNames(line *nvcc.Line, scratch string) *nvcc.Line {
	stems := list.Map(line.Values(nvcc.Input), func(path string) string {
		stem, _, _ := strings.Cut(filepath.Base(path), ".")
		return stem
	})
	wouldClash := len(list.Distinct(stems)) < len(stems)
	wouldShow := line.Has(nvcc.Keep, nvcc.KeepDir, nvcc.ObjectDirAsTemp, nvcc.Verbose, nvcc.Dependencies)
	dir := filepath.Join(scratch, "steps")
	if wouldClash || wouldShow || os.MkdirAll(dir, 0o700) != nil {
		return line
	}
	return line.With("--keep", "--keep-dir", dir)
}

// ownThreads returns the most threads that the line allows, and reports whether its --threads says so.
func ownThreads(line *nvcc.Line) (most int, isNamed bool) {
	n, err := strconv.Atoi(line.Last(nvcc.Threads))
	if err != nil || n < 0 {
		return math.MaxInt, false
	}
	return cmp.Or(n, math.MaxInt), true // 0 means one for each core
}

// usefulThreads is how many architectures nvcc could compile at once. A line's own count is an upper bound, as projects
// set it to fit their memory.
func usefulThreads(plan *rewrite.Plan, toolkit nvcc.Toolkit) int {
	most, isNamed := ownThreads(plan.Line)
	switch {
	case !toolkit.HasThreads(), plan.Line.Has(nvcc.Dependencies):
	case plan.Line.DeviceLinks(): // a device link's threads write to one file
	case plan.Unchanged != "" && !isNamed:
	default:
		archs := list.Map(built(plan), func(g nvcc.Gencode) archdb.Arch { return g.Code.Arch })
		return max(1, min(most, len(sortedArchs(archs))))
	}
	return 1
}
