package compiler

import (
	"slices"

	"archc/compiler/ccache"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/process"
)

// task is some warnings to give, and then a plan to attempt, if it has one.
type task struct {
	warnings []fix.Problem
	plan     *rewrite.Plan
}

// tasksFor returns the tasks for the plans of a line.
func tasksFor(plans []*rewrite.Plan) []task {
	return list.Map(plans, func(plan *rewrite.Plan) task { return task{warnings: plan.Warnings, plan: plan} })
}

// retry is the outcome that puts a plan in the place of a failed attempt. The plan's warnings come after it, as they
// are only true if it succeeds.
func retry(plan *rewrite.Plan, more ...fix.Problem) outcome {
	return outcome{instead: []task{{plan: plan}, {warnings: slices.Concat(plan.Warnings, more)}}}
}

// attemptAll does tasks in order, until an attempt fails. An attempt that is given up leaves other tasks in its place.
func (c call) attemptAll(tasks []task) outcome {
	needsPipeline := false
	for len(tasks) > 0 {
		next := tasks[0]
		for _, m := range next.warnings {
			c.warn(m)
		}
		var o outcome
		if next.plan != nil {
			o = attempt{call: c, plan: next.plan, needsPipeline: needsPipeline}.try()
		}
		if o.failed() {
			return o
		}
		tasks = append(o.instead, tasks[1:]...)
		needsPipeline = needsPipeline || o.needsPipeline
	}
	return outcome{}
}

// attempt is one try at one plan.
type attempt struct {
	call
	plan          *rewrite.Plan
	needsPipeline bool
}

// try runs the plan by its route, and decides what follows from the result.
func (a attempt) try() outcome {
	line := a.plan.Line
	e := a.chooseRoute()
	a.took(e.route)
	if line.Has(nvcc.DryRun) {
		return a.printSteps()
	}
	// If the line may be tried again, what nvcc prints is held back, and dropped then.
	var held heldOutput
	if a.mayBeCured() || mayRetry(a.plan) && e.route.Reason != rewrite.ReasonRunsProgram {
		e.out = held.output()
	}
	before := snapshot(slices.Concat(line.Outputs(), line.DependencyFiles()))
	r := e.run()
	a.noteRun(r)
	switch {
	case r.err != nil:
	case r.status.Signal != 0:
		process.Sweep(grace)
		before.removeChanged()
	case len(r.Lost) > 0:
		return a.avoidLoss(r.Lost)
	case r.status.OK():
		held.print()
		return a.accept(before)
	default:
		return a.afterErrors(r, &held)
	}
	held.print()
	return r.outcome
}

// afterErrors decides what follows when nvcc has refused the source.
func (a attempt) afterErrors(r result, held *heldOutput) outcome {
	if cures := a.curesFor(held); len(cures) > 0 {
		return outcome{status: r.status, held: held, cures: cures}
	}
	o, isCured := r.outcome, len(a.cures) > 0
	switch {
	case a.plan.Retry != nil:
		return retry(a.plan.Retry)
	case r.Threaded || len(added(a.plan)) > 0 || a.plan.WithoutDefault != nil:
		if r.FailedOnHost && !isCured { // the error is almost surely final, so the user need not wait for the inquiry
			held.print()
		}
		o = a.blame(r)
	}
	switch {
	case len(o.instead) > 0:
	case isCured && o.err == nil:
		o.held = held
	default:
		held.print()
	}
	return o
}

// printSteps serves a dry run. An sccache in front of the shim runs the printed steps, so they must lose no work.
func (a attempt) printSteps() outcome {
	if ccache.IsCalledBy("sccache") {
		if lost := a.compareFirst(); len(lost) > 0 {
			return a.avoidLoss(lost)
		}
	}
	return a.runNVCC(a.plan.Line, terminal, "")
}

// mayRetry reports whether another plan could come to take this plan's place.
func mayRetry(plan *rewrite.Plan) bool {
	mayLoseWork := func(a rewrite.Addition) bool { return a.Hidden.Capability != 0 || a.ChangesPlanIfLossy }
	return plan.Retry != nil || plan.WithoutDefault != nil ||
		slices.ContainsFunc(virtualsOf(added(plan)), hasSpecificForm) ||
		slices.ContainsFunc(plan.Comparison.Added, mayLoseWork)
}
