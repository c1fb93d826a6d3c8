package compiler

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"slices"

	"archc/archdb"
	"archc/archdb/host"
	"archc/archdb/policy"
	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/process"
	"archc/compiler/record"
	"archc/compiler/rewrite"
	"archc/compiler/slots"
)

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
	if status.OK() {
		s.noteFast(line, record.Fast{Outcome: record.SteppedAside, Why: s.event.Whole})
	}
	return status, threads > 1, err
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
