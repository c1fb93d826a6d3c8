package compiler

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"time"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/process"
	"archc/compiler/record"
	"archc/compiler/rewrite"
	"archc/compiler/slots"
)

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
