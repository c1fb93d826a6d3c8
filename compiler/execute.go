package compiler

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/host"
	"archc/archdb/policy"
	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/process"
	"archc/compiler/record"
	"archc/compiler/rewrite"
	"archc/compiler/slots"
)

// OptionsFolder, in the cache, holds the edited copies of options files.
const OptionsFolder = "options"

// grace is how long an interrupted nvcc has to clean up.
const grace = 2 * time.Second

// Capacity is the budget that a policy gives this machine's shims. An eighth of the memory is kept in reserve,
// for the shims themselves, the build tool, and steps that outgrow their share.
func Capacity(p *policy.Policy) slots.Share {
	limits := host.ReadLimits()
	memory := cmp.Or(limits.Memory, p.Memory, 1<<50)
	memory = min(memory, cmp.Or(p.Memory, memory))
	return slots.Share{CPUs: cmp.Or(p.Jobs, limits.CPUs), Memory: memory - memory/8}
}

func (s *Shim) budget() *slots.Budget {
	if s.shared == nil {
		s.shared = slots.Open(Capacity(s.Policy))
	}
	return s.shared
}

// output is where a call of nvcc prints.
type output struct{ stdout, stderr io.Writer }

func (o output) connect(cmd *exec.Cmd) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, o.stdout, o.stderr
}

var terminal = output{os.Stdout, os.Stderr}

// carryOut executes a plan and checks its output. An error is the shim's own, and comes with the status to
// end with.
func (s *Shim) carryOut(ctx context.Context, plan *rewrite.Plan, scratch string) (process.Status, error) {
	for _, warning := range plan.Warnings {
		s.warn(warning)
	}
	if plan.Line.Has(nvcc.DryRun) {
		return s.call(ctx, plan.Line, terminal, "")
	}
	// An attempt with another behind it is heard only if it succeeds.
	out := terminal
	var stdout, stderr bytes.Buffer
	if plan.Retry != nil {
		out = output{&stdout, &stderr}
	}
	before := snapshot(slices.Concat(plan.Line.Outputs(), plan.Line.DependencyFiles()))
	status, threaded, err := s.execute(ctx, plan, out, scratch)
	switch {
	case err != nil:
		return status, err
	case status.Signal != 0:
		process.Sweep(grace)
		before.removeChanged()
		return status, nil
	case status.OK():
		_, _ = stdout.WriteTo(os.Stdout)
		_, _ = stderr.WriteTo(os.Stderr)
		s.event.Added = archdb.SortedCodes(append(s.event.Added, nvcc.Images(plan.Gencodes(rewrite.Added))...))
		if err := s.check(plan); err != nil {
			before.removeChanged()
			return statusNo, err
		}
		s.stamp(plan.Line)
		return status, nil
	case plan.Retry != nil:
		return s.carryOut(ctx, plan.Retry, scratch)
	case threaded || len(plan.Gencodes(rewrite.Added)) > 0:
		return s.blame(ctx, plan, status, scratch)
	}
	return status, nil
}

// execute runs a line within the budget: step by step if it can, and else through nvcc itself.
func (s *Shim) execute(ctx context.Context, plan *rewrite.Plan, out output, scratch string) (status process.Status, threaded bool, err error) {
	line := plan.Line
	if plan.Unchanged != "" && len(line.Sources()) == 0 || line.Has(nvcc.Run) {
		status, err = s.call(ctx, line, out, "") // a host link, or a program that may run for any time
		return status, false, err
	}
	g, err := s.graph(ctx, line, scratch)
	if err == nil {
		status, err = s.runSteps(ctx, g, line, out, scratch)
		return status, false, err
	}
	s.event.Whole = err.Error()
	const guess = 1 << 30
	var said bytes.Buffer
	if !s.launcher.Takes(line) { // sccache's server would hold the pipe open
		out.stderr = io.MultiWriter(out.stderr, &said)
	}
	work := slots.Work{Tool: "nvcc", Source: cmp.Or(append(line.Sources(), "link")...), Guess: guess}
	status, threads, err := s.runWhole(ctx, line, slots.Want{CPUs: s.usefulThreads(plan), Memory: work.Expect()}, work, out, scratch)
	if status.Code != 0 && pipeline.Starved(said.Bytes()) {
		s.warn("a step of nvcc was killed, most likely for lack of memory; running the line again, alone")
		status, threads, err = s.runWhole(ctx, line, slots.Alone, work, out, scratch)
	}
	return status, threads > 1, err
}

// runWhole calls nvcc with as many threads as the budget has free.
func (s *Shim) runWhole(ctx context.Context, line *nvcc.Line, want slots.Want, work slots.Work, out output, scratch string) (process.Status, int, error) {
	lease, err := s.budget().Acquire(ctx, want)
	if err != nil {
		status, _ := process.Interrupted(ctx)
		return status, 0, nil
	}
	defer lease.Release()
	cmd, err := s.threaded(line, lease.CPUs, scratch)
	if err != nil {
		return statusBroken, 0, err
	}
	out.connect(cmd)
	start := time.Now()
	status, usage, err := process.Measure(ctx, cmd, grace, lease.Grow)
	if err != nil {
		return statusBroken, 0, fmt.Errorf("cannot run %s: %w", cmd.Path, err)
	}
	if status.OK() && !s.launcher.Takes(line) { // a hit says nothing of a miss
		work.Remember(usage.Memory)
	}
	s.event.Steps = append(s.event.Steps, record.Step{Name: "nvcc", Start: start, Seconds: time.Since(start).Seconds(), CPU: usage.CPU.Seconds(), Memory: usage.Memory})
	return status, lease.CPUs, nil
}

// threaded prepares a call with a number of threads, through the launcher if that takes it.
func (s *Shim) threaded(line *nvcc.Line, threads int, scratch string) (*exec.Cmd, error) {
	if !s.launcher.Takes(line) {
		if n, ok := ownThreads(line); ok && (n == 0 || n > threads) {
			line = line.Without(nvcc.Threads)
		}
		if threads > 1 && !line.Has(nvcc.Threads) {
			line = line.With("--threads", strconv.Itoa(threads))
		}
		return s.command(line, scratch)
	}
	line, env, err := s.launcher.Prepare(line, threads, scratch)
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

// command prepares a call of the real nvcc, whose temporary files go under scratch if that is given.
func (s *Shim) command(line *nvcc.Line, scratch string) (*exec.Cmd, error) {
	c := line.Command("")
	if len(c.Files) > 0 {
		dir, err := files.Cache(OptionsFolder)
		if err != nil {
			return nil, err
		}
		c = line.Command(dir)
	}
	for path, content := range c.Files {
		if err := files.Write(path, []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(s.Toolkit.NVCC, c.Args...)
	cmd.Env = nvcc.Environ(s.Toolkit.NVCC)
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if scratch != "" {
		cmd.Env = append(cmd.Env, "TMPDIR="+scratch)
	}
	return cmd, nil
}

func (s *Shim) call(ctx context.Context, line *nvcc.Line, out output, scratch string) (process.Status, error) {
	cmd, err := s.command(line, scratch)
	if err != nil {
		return statusBroken, err
	}
	out.connect(cmd)
	status, err := process.Run(ctx, cmd, grace)
	if err != nil {
		return statusBroken, fmt.Errorf("cannot run %s: %w", cmd.Path, err)
	}
	return status, nil
}

// fileStates is how files looked before a compile; nil for one that was not there.
type fileStates map[string]fs.FileInfo

func snapshot(paths []string) fileStates {
	states := fileStates{}
	for _, path := range paths {
		states[path], _ = os.Stat(path)
	}
	return states
}

// removeChanged deletes what the compile wrote, and leaves what it never got to.
func (states fileStates) removeChanged() {
	for path, before := range states {
		now, err := os.Stat(path)
		if err == nil && now.Mode().IsRegular() &&
			(before == nil || !os.SameFile(before, now) || !now.ModTime().Equal(before.ModTime()) || now.Size() != before.Size()) {
			_ = os.Remove(path)
		}
	}
}
