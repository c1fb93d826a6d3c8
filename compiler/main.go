// Package compiler is the shim: archc in the place of nvcc. One compile goes through these files, in this order:
//
//	main.go      Main takes the arguments, and returns the exit status
//	settings.go  reads the line, the policy and where the real nvcc is
//	plain.go     becomes that nvcc, if the line has nothing to add to
//	call.go      or else carries the line out, with the configuration in shim.go
//	plan.go      decides which architectures to build
//	attempt.go   tries each plan in a loop, and another plan in the place of one that fails
//	route.go     chooses how a plan runs: by run_steps.go, run_whole.go or run_ccache.go
//	check.go     reads the output of a plan that succeeded; blame.go looks into one that failed
//	report.go    tells the user, the log and `archc run`
//
// Besides, lost_work.go sees that no kernel loses its work on an added architecture, and curing.go starts again with
// more flags after a known error.
package compiler

import (
	"archc/compiler/cure"
	"archc/compiler/mirror"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/policy"
	"archc/internal/process"
)

// Main acts as nvcc. Where it has nothing to do it becomes the real nvcc, and does not return.
func Main(args []string, order nvcc.Order) process.Status {
	args = mirror.DirectRunPathsIn(args)
	var r report
	o := dispatch(args, order, &r)
	r.log(args, o.err)
	if o.err != nil {
		r.refuse(o.err)
	}
	return o.status
}

// dispatch reads a line and its settings, and hands it to the code for its kind.
func dispatch(args []string, order nvcc.Order, r *report) outcome {
	self, isMirrors := mirror.RunningShim()
	if order == nvcc.HomeFirst && !isMirrors { // `archc nvcc` acts as the shim that a build would call
		self = mirror.ShimInEffect()
	}
	in, err := resolve(args, self, order, policy.Sources{})
	if err != nil {
		return broken(err)
	}
	if _, bypasses := rewrite.BypassRoute(in.RouteFacts); !bypasses {
		warnNow(in.policy.Warnings...)
	}
	route := rewrite.ChooseRoute(in.RouteFacts)
	// A -ptx or -cubin line gets no images, but one whose architecture archc chose is checked for lost work.
	if s, plan := planLoose(in, route); plan != nil {
		r.took(route)
		return s.newCall(process.Watch(), in.Line, r).compileLoose(plan)
	}
	if route.Way == rewrite.WayPlain {
		err := becomeNVCC(in.args, in, route) // it returns only if nvcc cannot start
		return broken(err)
	}
	s, err := in.shim()
	if err != nil {
		return broken(err)
	}
	c := s.newCall(process.Watch(), in.Line, r)
	if route.Reason == rewrite.ReasonCcacheAsks {
		r.took(route)
		return c.answerCcache()
	}
	return c.compile()
}

// outcome is how a call, or a part of it, has ended. The zero value is success.
type outcome struct {
	status process.Status
	err    error // the shim's own error; nvcc prints its errors itself

	// An attempt that has been given up neither succeeds nor fails: it says what to do in its place.
	instead       []task
	needsPipeline bool // from now on, as a kernel has to be left out, which only the pipeline can do

	// A failure that may yet be cured, or that came in spite of cures, has not been shown.
	held  *heldOutput
	cures []cure.Cure // to try next
}

func (o outcome) failed() bool { return o.err != nil || !o.status.OK() }

// refused is the outcome when the targets cannot be served. err is nil if nvcc has said what is wrong.
func refused(err error) outcome { return outcome{status: process.Status{Code: 1}, err: err} }

// broken is the outcome when the shim cannot work, as with a broken policy or a missing toolkit.
func broken(err error) outcome { return outcome{status: process.Status{Code: 2}, err: err} }
