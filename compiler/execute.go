package compiler

import (
	"bytes"
	"context"
	"os"
	"slices"

	"archc/archdb"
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
	r, graph := s.route(ctx, plan, scratch)
	s.routes = append(s.routes, r)
	if plan.Line.Has(nvcc.DryRun) {
		return s.call(ctx, plan.Line, terminal, "")
	}
	// If a retry is planned, buffer the output, and print it only on success.
	out := terminal
	var stdout, stderr bytes.Buffer
	if plan.Retry != nil {
		out = output{&stdout, &stderr}
	}
	before := snapshot(slices.Concat(plan.Line.Outputs(), plan.Line.DependencyFiles()))
	var status process.Status
	var threaded bool
	var err error
	switch {
	case r.Way == route.Plain, r.Reason == route.RunsProgram: // outside the budget: a program may run for any time
		status, err = s.call(ctx, plan.Line, out, "")
	case r.Way == route.Pipeline:
		status, err = s.runSteps(ctx, graph, plan.Line, out, scratch)
	default:
		status, threaded, err = s.runWhole(ctx, plan, r, out, scratch)
	}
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
		return s.accept(plan, before)
	case plan.Retry != nil:
		return s.carryOut(ctx, plan.Retry, scratch)
	case threaded || len(plan.Gencodes(rewrite.Added)) > 0:
		return s.blame(ctx, plan, status, scratch)
	}
	return status, nil
}

// accept keeps what a plan made if it passes the check, and else deletes it.
func (s *Shim) accept(plan *rewrite.Plan, before fileStates) (process.Status, error) {
	added := nvcc.Images(plan.Gencodes(rewrite.Added))
	s.event.Added = archdb.SortedCodes(append(s.event.Added, added...))
	if err := s.check(plan); err != nil {
		before.removeChanged()
		return statusNo, err
	}
	s.stamp(plan.Line)
	return process.Status{}, nil
}
