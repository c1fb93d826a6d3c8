package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"syscall"
	"time"

	"archc/compiler/budget"
	"archc/internal/list"
	"archc/internal/process"
	"archc/internal/record"
)

// placement is where a step is to run.
type placement struct {
	lease     *budget.Lease
	onCluster bool
	setbacks  []setback
}

// execute runs one step, in a goroutine of its own.
func (s *scheduler) execute(ctx context.Context, step *Step, p placement) outcome {
	var o outcome
	var usage process.Usage
	var node string
	var stdout, stderr bytes.Buffer
	call := Call{Step: step, Env: s.environment(step), Stdout: &stdout, Stderr: &stderr, Holds: p.lease.Grow, RanOn: func(n string) { node = n }}
	start := time.Now()
	switch {
	case step.do != nil:
		o.err = step.do()
		usage.CPU = time.Since(start) // near enough: it neither waits nor forks
	case p.onCluster:
		call.Avoid = list.Map(p.setbacks, func(b setback) string { return b.node })
		if o.status, usage, o.err = s.Cluster.Runner.Run(ctx, call); ctx.Err() == nil && (o.err != nil || !o.status.OK()) {
			o.setback = &setback{node, o.err}
		}
	default:
		if o.status, usage, o.err = s.Runner.Run(ctx, call); o.status.OK() && o.err == nil {
			s.work(step).Remember(usage.Memory)
		}
	}
	if step.check != nil && o.status.OK() && o.err == nil {
		o.err = step.check(step)
	}
	cancelled := ctx.Err() != nil
	o.starved = !cancelled && (o.status.Signal == syscall.SIGKILL || !o.status.OK() && Starved(stderr.Bytes()))
	switch {
	case o.err != nil:
		o.status = process.Status{Code: 1}
		fmt.Fprintf(&stderr, "archc: %s: %v\n", step.Name(), o.err)
	case o.status.Signal != 0 && !cancelled: // as nvcc reports it
		fmt.Fprintf(&stderr, "nvcc error   : '%s' died due to signal %d\n", step.Tool, int(o.status.Signal))
		o.status = process.Status{Code: int(o.status.Signal)}
	}
	o.stdout, o.stderr = stdout.Bytes(), stderr.Bytes()
	o.timing = record.Step{Name: step.Name(), Start: start, Seconds: time.Since(start).Seconds(), CPU: usage.CPU.Seconds(), Memory: usage.Memory, Node: node}
	return o
}
