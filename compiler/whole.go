package compiler

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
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
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/record"
)

// wholeCall is a line that goes to nvcc in one piece, or to the launcher.
type wholeCall struct {
	plan    *rewrite.Plan
	threads int // as many as could be of use
	cached  bool
	work    budget.Work
	out     output
	scratch string
}

func wholeWork(line *nvcc.Line) budget.Work {
	const guess = 1 << 30
	return budget.Work{Tool: "nvcc", Source: list.FirstOr(line.Sources(), "link"), Guess: guess}
}

// runWhole runs a line within the budget, and once more, alone, if it ran out of memory.
func (s *Shim) runWhole(ctx context.Context, c wholeCall, r Route) (outcome, error) {
	s.event.Whole, c.cached, c.work = r.Why, r.Way == rewrite.Cache, wholeWork(c.plan.Line)
	var said bytes.Buffer
	if !c.cached { // sccache's server would hold the pipe open
		c.out.stderr = io.MultiWriter(c.out.stderr, &said)
	}
	status, threads, err := s.attempt(ctx, c, budget.Want{CPUs: c.threads, Memory: c.work.Expect()})
	if status.Code != 0 && pipeline.Starved(said.Bytes()) {
		s.warn(fix.Message{Text: "a step of nvcc was killed, most likely for lack of memory; running the line again, alone"})
		status, threads, err = s.attempt(ctx, c, budget.Alone)
	}
	if c.cached {
		r.Why = "the launcher runs nvcc itself"
	}
	if status.OK() {
		s.noteFast(c.plan.Line, record.Fast{Outcome: record.SteppedAside, Why: r.Why})
	}
	return outcome{Status: status, Threaded: threads > 1}, err
}

// attempt calls nvcc with as many threads as the budget has free.
func (s *Shim) attempt(ctx context.Context, c wholeCall, want budget.Want) (status process.Status, threads int, err error) {
	lease, err := s.budget().Acquire(ctx, want)
	if err != nil {
		status, _ := process.Interrupted(ctx)
		return status, 0, nil
	}
	defer lease.Release()
	prepare := s.threadedCommand
	if c.cached {
		prepare = s.cachedCommand
	}
	cmd, err := prepare(c.plan, lease.CPUs, c.scratch)
	if err != nil {
		return statusBroken, 0, err
	}
	defer s.connect(cmd, c.out)()
	start := time.Now()
	status, usage, err := process.Measure(ctx, cmd, grace, lease.Grow)
	if err != nil {
		return statusBroken, 0, fmt.Errorf("cannot run %s: %w", cmd.Path, err)
	}
	if status.Signal != 0 {
		removeTemporariesOf(cmd.Process.Pid)
	}
	if status.OK() && !c.cached { // a cache hit does not show how much memory the compile takes
		c.work.Remember(usage.Memory)
	}
	s.event.Steps = append(s.event.Steps, record.Step{Name: "nvcc", Start: start, Seconds: time.Since(start).Seconds(), CPU: usage.CPU.Seconds(), Memory: usage.Memory})
	return status, lease.CPUs, nil
}

// removeTemporariesOf clears up after an nvcc that was killed, where its files lay outside the scratch folder.
func removeTemporariesOf(pid int) {
	names, _ := fs.Glob(os.DirFS(os.TempDir()), fmt.Sprintf("%s%08x_*", temporaryPrefix, pid))
	for _, name := range names {
		_ = os.Remove(filepath.Join(os.TempDir(), name))
	}
}

func (s *Shim) threadedCommand(plan *rewrite.Plan, threads int, scratch string) (*exec.Cmd, error) {
	line := plan.Line
	if n, ok := ownThreads(line); ok && (n == 0 || n > threads) {
		line = line.Without(nvcc.Threads)
	}
	if threads > 1 && !line.Has(nvcc.Threads) {
		line = line.With("--threads", strconv.Itoa(threads))
	}
	if !s.Toolkit.NeedsUniqueTemporaries() {
		line = withSteadyNames(line, scratch)
	}
	return s.command(line, scratch)
}

// withSteadyNames has nvcc name its temporary files after the inputs, and not after its process id. Those names end up
// in the output, and below a shim the id varies even where plain nvcc's does not.
func withSteadyNames(line *nvcc.Line, scratch string) *nvcc.Line {
	stems := list.Map(line.Values(nvcc.Input), func(path string) string {
		stem, _, _ := strings.Cut(filepath.Base(path), ".")
		return stem
	})
	dir := filepath.Join(scratch, "steps")
	if line.Has(nvcc.Keep, nvcc.KeepDir, nvcc.ObjectDirAsTemp, nvcc.Verbose, nvcc.Dependencies) || len(list.Distinct(stems)) < len(stems) || os.MkdirAll(dir, 0o700) != nil {
		return line
	}
	return line.With("--keep", "--keep-dir", dir)
}

func (s *Shim) cachedCommand(plan *rewrite.Plan, threads int, scratch string) (*exec.Cmd, error) {
	unseen := comparisonKey(plan.Comparison)
	if s.Policy.Fast != policy.FastOff {
		unseen += "\nfast " + string(s.Policy.Fast) + " " + ownVersion() // another archc may trim otherwise
	}
	line, env, err := s.launcher.Prepare(plan.Line, unseen, threads, scratch)
	if err != nil {
		return nil, err
	}
	direct, err := s.command(line, "") // sccache's server outlives the scratch folder
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(string(s.launcher), direct.Args...)
	cmd.Env = append(direct.Env, env...)
	return cmd, nil
}

// ownThreads reads the line's --threads, where 0 means one for each core.
func ownThreads(line *nvcc.Line) (int, bool) {
	n, err := strconv.Atoi(line.Last(nvcc.Threads))
	return n, err == nil && n >= 0
}

// usefulThreads is how many architectures nvcc could compile at once. A line's own count is an upper bound:
// projects set it to fit their memory. Device links stay serial, as their threads write to one file.
func (s *Shim) usefulThreads(plan *rewrite.Plan) int {
	n, named := ownThreads(plan.Line)
	if !s.Toolkit.HasThreads() || plan.Line.DeviceLinks() || plan.Line.Has(nvcc.Dependencies) || plan.Unchanged != "" && !named {
		return 1
	}
	archs := map[archdb.Arch]bool{}
	for _, g := range plan.Gencodes(rewrite.Kept, rewrite.Added) {
		archs[g.Code.Arch] = true
	}
	if named && n > 0 {
		return max(1, min(n, len(archs)))
	}
	return max(1, len(archs))
}
