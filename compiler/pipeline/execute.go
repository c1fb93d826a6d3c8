package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"syscall"
	"time"

	"archc/compiler/process"
	"archc/compiler/record"
	"archc/compiler/slots"
)

// execute runs one step, in a goroutine of its own.
func (s *scheduler) execute(ctx context.Context, step *Step, lease *slots.Lease) outcome {
	var o outcome
	var usage process.Usage
	var stdout, stderr bytes.Buffer
	start := time.Now()
	if step.do != nil {
		o.err = step.do()
		usage.CPU = time.Since(start) // near enough: it neither waits nor forks
	} else {
		o.status, usage, o.err = s.Runner.Run(ctx, Call{Step: step, Env: s.environment(step), Stdout: &stdout, Stderr: &stderr, Holds: lease.Grow})
		if o.status.OK() && o.err == nil {
			s.work(step).Remember(usage.Memory)
			if step.check != nil {
				o.err = step.check(step)
			}
		}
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
	o.timing = record.Step{Name: step.Name(), Start: start, Seconds: time.Since(start).Seconds(), CPU: usage.CPU.Seconds(), Memory: usage.Memory}
	return o
}
