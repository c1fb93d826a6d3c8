package compiler

import (
	"context"
	"slices"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/compiler/internal/route"
	"archc/compiler/nvcc"
	"archc/compiler/process"
	"archc/compiler/rewrite"
)

// carryOut executes a plan and checks its output. An error is the shim's own, and comes with the status to
// end with.
func (s *Shim) carryOut(ctx context.Context, plan *rewrite.Plan, scratch string) (process.Status, error) {
	for _, m := range plan.Messages {
		s.warn(m)
	}
	return s.execute(ctx, plan, scratch)
}

// retry carries out a plan in the place of one that failed. Its warnings are only true if it succeeds.
func (s *Shim) retry(ctx context.Context, plan *rewrite.Plan, scratch string, more ...fix.Message) (process.Status, error) {
	status, err := s.execute(ctx, plan, scratch)
	if status.OK() {
		for _, m := range slices.Concat(plan.Messages, more) {
			s.warn(m)
		}
	}
	return status, err
}

func (s *Shim) execute(ctx context.Context, plan *rewrite.Plan, scratch string) (process.Status, error) {
	r, graph := s.route(ctx, plan, scratch)
	s.routes = append(s.routes, r)
	if plan.Line.Has(nvcc.DryRun) {
		return s.call(ctx, plan.Line, terminal, "")
	}
	// If the line may be tried again, buffer the output, and drop it then.
	out := terminal
	var held heldOutput
	if mayRetry(plan) && r.Reason != route.RunsProgram {
		out = held.output()
	}
	before := snapshot(slices.Concat(plan.Line.Outputs(), plan.Line.DependencyFiles()))
	var status process.Status
	var threaded bool
	var err error
	switch {
	case r.Way == route.Plain, r.Reason == route.RunsProgram, usesPipe(plan.Line): // outside the budget, as these may take any time
		status, err = s.call(ctx, plan.Line, out, "")
	case r.Way == route.Pipeline:
		status, err = s.runSteps(ctx, graph, plan.Line, out, scratch)
	case r.Way == route.Cache && s.launcher.HandsBackMisses():
		status, threaded, err = s.runCached(ctx, wholeCall{line: plan.Line, threads: s.usefulThreads(plan), out: out, scratch: scratch})
	default:
		status, threaded, err = s.runWhole(ctx, wholeCall{line: plan.Line, threads: s.usefulThreads(plan), out: out, scratch: scratch}, r)
	}
	switch {
	case err != nil:
	case status.Signal != 0:
		process.Sweep(grace)
		before.removeChanged()
	case status.OK():
		held.print()
		return s.accept(ctx, plan, before, scratch)
	case plan.Retry != nil:
		return s.retry(ctx, plan.Retry, scratch)
	case threaded || len(plan.Gencodes(rewrite.Added)) > 0:
		if s.failedOnHost {
			held.print()
		}
		f := s.inquire(ctx, plan, status, scratch)
		if f.cure != nil && !s.failedOnHost {
			return s.retry(ctx, f.cure, scratch, f.messages...)
		}
		status, err = f.status, f.blame
	}
	held.print()
	return status, err
}

func mayRetry(plan *rewrite.Plan) bool {
	return plan.Retry != nil || plan.WithoutDefault != nil ||
		slices.ContainsFunc(plan.Gencodes(rewrite.Added), func(g nvcc.Gencode) bool { return hasSpecificForm(g.Virtual) })
}

// accept keeps what a plan made if it passes the check, and else deletes it.
func (s *Shim) accept(ctx context.Context, plan *rewrite.Plan, before fileStates, scratch string) (process.Status, error) {
	added := nvcc.Images(plan.Gencodes(rewrite.Added))
	s.event.Added = archdb.SortedCodes(append(s.event.Added, added...))
	err := s.check(ctx, plan, scratch)
	if stopped, ok := process.Interrupted(ctx); ok { // the output is whole, but not checked
		process.Sweep(grace)
		before.removeChanged()
		return stopped, nil
	}
	if err != nil {
		before.removeChanged()
		return statusNo, err
	}
	s.stamp(plan.Line)
	return process.Status{}, nil
}
