package pipeline

import (
	"bytes"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"archc/compiler/process"
	"archc/compiler/slots"
)

type state int

const (
	waiting state = iota
	running
	unconfirmed // it ran on a guess that is still to be checked
	done
	failed
)

// check says whether a task's guess was right, once another is done.
type check struct {
	after *task
	holds func() bool
}

// task is a step in progress. Only the scheduler touches it, except while it runs.
type task struct {
	*Step
	command string
	needs   []*task
	prepare func()                      // called by the scheduler as it starts
	before  func(context.Context) error // called in its own goroutine
	confirm *check

	inProcess func() error // what it does in place of a command
	helper    bool         // it is not one of nvcc's steps: nobody hears it, and its failure stops nothing
	held      bool         // `fast` may yet replace it

	state          state
	rank           float64
	alone          bool // it was killed for memory once
	cancel         context.CancelFunc
	status         process.Status
	err            error
	stdout, stderr bytes.Buffer
	timing         int // its place in the result's steps
}

// weights are the seconds that each tool takes on a source with PyTorch's headers. Only their ratios matter.
var weights = map[Tool]float64{Preprocess: 1.5, FrontEnd: 13, Cicc: 9, Ptxas: 1.7, Host: 7.5, Fatbinary: 0.1, Assemble: 0.1}

// rankTasks gives each task the length of the longest path from it to the end.
func rankTasks(tasks []*task) {
	for _, t := range slices.Backward(tasks) {
		t.rank += weights[t.Tool]
		for _, n := range t.needs {
			n.rank = max(n.rank, t.rank)
		}
	}
}

// firstFailure is the index at which nvcc would have stopped, or the number of tasks.
func firstFailure(tasks []*task) int {
	if i := slices.IndexFunc(tasks, func(t *task) bool { return t.state == failed }); i >= 0 {
		return i
	}
	return len(tasks)
}

// next returns the ready task with the longest path, or nil. After a failure only those that nvcc would have
// run before it are left, as one of them may fail too.
func next(tasks []*task) *task {
	var best *task
	for _, t := range tasks[:firstFailure(tasks)] {
		ready := t.state == waiting && !t.held && !slices.ContainsFunc(t.needs, func(n *task) bool { return n.state != done })
		if ready && (best == nil || t.rank > best.rank) {
			best = t
		}
	}
	return best
}

// schedule runs tasks until none is left to run.
func (r *run) schedule(ctx context.Context) {
	rankTasks(r.tasks)
	var group errgroup.Group
	defer func() { _ = group.Wait() }()
	finished := make(chan outcome, 4*len(r.tasks))
	for active := 0; ; {
		t := next(r.tasks)
		if ctx.Err() != nil {
			t = nil
		}
		if t == nil && active == 0 {
			return
		}
		lease, o := r.wait(ctx, t, finished)
		if o != nil {
			active--
			r.settle(*o)
			continue
		}
		if lease == nil {
			continue
		}
		if t.state, t.confirm = running, nil; t.prepare != nil {
			t.prepare()
		}
		stepCtx, cancel := context.WithCancel(ctx)
		t.cancel = cancel
		active++
		group.Go(func() error {
			defer cancel()
			finished <- r.execute(stepCtx, t, lease)
			return nil
		})
	}
}

// wait returns a lease for t, or else the outcome of a task, after which another may be the one to run.
func (r *run) wait(ctx context.Context, t *task, finished chan outcome) (*slots.Lease, *outcome) {
	if t == nil || len(finished) > 0 {
		o := <-finished
		return nil, &o
	}
	want := r.want(t)
	asking, stop := context.WithCancel(ctx)
	defer stop()
	granted := make(chan *slots.Lease)
	go func() {
		lease, _ := r.Budget.Acquire(asking, want)
		granted <- lease
	}()
	select {
	case lease := <-granted:
		return lease, nil
	case o := <-finished:
		stop()
		if lease := <-granted; lease != nil {
			lease.Release()
		}
		return nil, &o
	}
}

// settle takes in an outcome, and prints whatever is now next in nvcc's order.
func (r *run) settle(o outcome) {
	o.lease.Release()
	t := o.task
	for _, n := range t.needs {
		if o.timing.Needs = append(o.timing.Needs, n.timing); n.confirm != nil {
			o.timing.Needs = append(o.timing.Needs, n.confirm.after.timing)
		}
	}
	t.timing, r.result.Steps = len(r.result.Steps), append(r.result.Steps, o.timing)
	switch t.status, t.err = o.status, o.err; {
	case o.starved && !t.alone:
		r.Warn(t.Name() + " was killed, most likely for lack of memory; running it again, alone")
		t.state, t.alone = waiting, true
	case t.confirm != nil:
		t.state = unconfirmed
	case t.status.OK() || t.helper:
		t.state = done
	default:
		t.state = failed
	}
	for i, u := range r.tasks {
		switch {
		case u.state == running && i > firstFailure(r.tasks):
			u.cancel()
		case u.state != unconfirmed || u.confirm.after.state != done:
		case !u.status.OK():
			u.state = failed
		case u.confirm.holds():
			u.state = done
		default:
			u.state = waiting
		}
	}
	if r.fast != nil {
		r.fast.advance()
	}
	for ; r.printed < len(r.tasks) && r.printed <= firstFailure(r.tasks) && r.tasks[r.printed].state >= done; r.printed++ {
		if t := r.tasks[r.printed]; !t.helper {
			_, _ = bytes.NewReader(t.stdout.Bytes()).WriteTo(r.Stdout)
			_, _ = bytes.NewReader(t.stderr.Bytes()).WriteTo(r.Stderr)
		}
	}
}

func (r *run) want(t *task) slots.Want {
	if t.alone {
		return slots.Alone
	}
	return slots.Want{CPUs: 1, Memory: r.work(t).Expect()}
}

// What a step takes before one like it has been seen: a base, and so much for each byte of its input. On ATen's
// headers, 14 MB once preprocessed, cicc takes 1.2 GB; a source that is heavy on templates takes more for its size.
var appetites = map[Tool]int64{FrontEnd: 150, Cicc: 150, Host: 100, Ptxas: 300, Trim: 12, Trial: 150}

func (r *run) work(t *task) slots.Work {
	const base = 64 << 20
	var size int64
	if t.Tool != Preprocess {
		size = int64(sizeOf(t.Input))
	}
	return slots.Work{Tool: string(t.Tool), Source: r.Dependencies.Source, Size: size, Guess: base + size*appetites[t.Tool]}
}
