package compiler

import (
	"context"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/compiler/ccache"
	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/rewrite"
	"archc/internal/fix"
	"archc/internal/process"
)

// carryOutAll executes plans and checks their outputs, until one fails. An error is the shim's own, and comes with the
// status to end with.
func (s *Shim) carryOutAll(ctx context.Context, plans []*rewrite.Plan, scratch string) (process.Status, error) {
	for _, plan := range plans {
		for _, m := range plan.Messages {
			s.warn(m)
		}
		if status, err := s.execute(ctx, plan, scratch); err != nil || !status.OK() {
			return status, err
		}
	}
	return process.Status{}, nil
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

// outcome is how one run of a plan went.
type outcome struct {
	Status       process.Status
	Threaded     bool       // nvcc had several threads, which changes its status
	FailedOnHost bool       // it failed in the host's pass, so no other architecture would cure it
	Lost         []lostWork // it was given up, as it would lose this
}

func (s *Shim) execute(ctx context.Context, plan *rewrite.Plan, scratch string) (process.Status, error) {
	r, graph := s.route(ctx, plan, scratch)
	s.routes = append(s.routes, r)
	if plan.Line.Has(nvcc.DryRun) {
		return s.printSteps(ctx, plan, scratch)
	}
	// If the line may be tried again, buffer the output, and drop it then.
	c := wholeCall{plan: plan, threads: s.usefulThreads(plan), out: terminal, scratch: scratch}
	var held heldOutput
	if mayRetry(plan) && r.Reason != rewrite.RunsProgram {
		c.out = held.output()
	}
	before := snapshot(slices.Concat(plan.Line.Outputs(), plan.Line.DependencyFiles()))
	o, err := s.runOnce(ctx, c, r, graph)
	switch {
	case err != nil:
	case o.Status.Signal != 0:
		process.Sweep(grace)
		before.removeChanged()
	case len(o.Lost) > 0:
		return s.avoidLoss(ctx, plan, o.Lost, scratch)
	case o.Status.OK():
		held.print()
		return s.accept(ctx, plan, before, scratch)
	case plan.Retry != nil:
		return s.retry(ctx, plan.Retry, scratch)
	case o.Threaded || len(plan.Gencodes(rewrite.Added)) > 0 || plan.WithoutDefault != nil:
		if s.failedOnHost = o.FailedOnHost; s.failedOnHost {
			held.print()
		}
		f := s.inquire(ctx, plan, o.Status, scratch)
		if f.cure != nil && !s.failedOnHost {
			return s.retry(ctx, f.cure, scratch, f.messages...)
		}
		o.Status, err = f.status, f.blame
	}
	held.print()
	return o.Status, err
}

// runOnce runs a plan by its route.
func (s *Shim) runOnce(ctx context.Context, c wholeCall, r Route, graph *pipeline.Graph) (outcome, error) {
	switch {
	case r.Way == rewrite.Pipeline:
		return s.runSteps(ctx, graph, c.plan, c.out, c.scratch)
	case r.Way == rewrite.Cache && s.launcher.HandsBackMisses():
		return s.runCached(ctx, c)
	}
	if c.plan.Line.Writes() && r.Reason != rewrite.Refused {
		if lost := s.compareFirst(ctx, c.plan, c.scratch); len(lost) > 0 {
			return outcome{Status: statusNo, Lost: lost}, nil
		}
	}
	// These stay outside the budget, as they may take any time.
	if r.Way == rewrite.Plain || r.Reason == rewrite.RunsProgram || usesPipe(c.plan.Line) {
		status, err := s.call(ctx, c.plan.Line, c.out, "")
		return outcome{Status: status}, err
	}
	return s.runWhole(ctx, c, r)
}

// printSteps serves a dry run. An sccache in front of the shim runs the steps that it prints, so they must lose no work.
func (s *Shim) printSteps(ctx context.Context, plan *rewrite.Plan, scratch string) (process.Status, error) {
	if ccache.IsCalledBy("sccache") {
		if lost := s.compareFirst(ctx, plan, scratch); len(lost) > 0 {
			return s.avoidLoss(ctx, plan, lost, scratch)
		}
	}
	return s.call(ctx, plan.Line, terminal, "")
}

func mayRetry(plan *rewrite.Plan) bool {
	mayNeedSpecific := func(g nvcc.Gencode) bool { return hasSpecificForm(g.Virtual) }
	mayLoseWork := func(a rewrite.Addition) bool { return a.Hidden.Capability != 0 || a.ChangesPlanIfLossy }
	return plan.Retry != nil || plan.WithoutDefault != nil ||
		slices.ContainsFunc(plan.Gencodes(rewrite.Added), mayNeedSpecific) || slices.ContainsFunc(plan.Comparison.Added, mayLoseWork)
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
	if err := keepUsualNames(plan); err != nil {
		return statusBroken, fmt.Errorf("cannot write what --keep leaves: %w", err)
	}
	return process.Status{}, nil
}
