package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"archc/archdb/files"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/compiler/process"
	"archc/compiler/record"
	"archc/compiler/slots"
)

// Job is a graph and what it takes to run it.
type Job struct {
	Graph          *Graph
	Env            []string // nvcc's own
	Scratch        string   // the TMPDIR of the dry run
	Keep           bool     // --keep, so the intermediate files are the user's
	Fast           policy.Fast
	Dependencies   Dependencies
	Budget         *slots.Budget
	Stdout, Stderr io.Writer
	Warn           func(string)
}

// Result is how a job went.
type Result struct {
	Status process.Status
	Steps  []record.Step
	Fast   record.Fast // with no outcome if `fast` is off, or the compile failed
}

type run struct {
	Job
	tasks   []*task
	fast    *fast
	printed int
	rules   []byte // of the dependency file
	result  Result
}

func (r *run) byTool(tool Tool) []*task {
	return slices.DeleteFunc(slices.Clone(r.tasks), func(t *task) bool { return t.Tool != tool })
}

// Run runs a job. The object and the dependency file appear whole or not at all.
func Run(ctx context.Context, job Job) (Result, error) {
	r := &run{Job: job}
	of := map[*Step]*task{}
	for _, s := range job.Graph.Steps {
		t := &task{Step: s, command: s.Command}
		for _, n := range s.Needs {
			t.needs = append(t.needs, of[n])
		}
		if s.Tool == Depend {
			t.inProcess = func() (err error) {
				r.rules, err = r.Dependencies.rules(text.Map(s.Needs, func(n *Step) string { return n.Output }))
				return err
			}
		}
		of[s], r.tasks = t, append(r.tasks, t)
	}
	last, staged := r.tasks[len(r.tasks)-1], ""
	if last.Tool == Fatbinary || last.isPlain() {
		path := filepath.Join(r.Scratch, "output"+filepath.Ext(last.Output))
		if command, ok := replaceWord(last.command, last.Output, path); ok {
			last.command, staged = command, path
		}
	}
	if job.Fast != policy.FastOff {
		r.startFast()
	}
	if job.Budget.Capacity.CPUs > 1 {
		r.startCiccEarly()
		r.overlapHost()
	}
	_, _ = io.WriteString(r.Stderr, job.Graph.Warnings)
	r.schedule(ctx)
	if stopped, ok := process.Interrupted(ctx); ok {
		r.result.Status = stopped
		return r.result, nil
	}
	var err error
	stop := firstFailure(r.tasks)
	for _, t := range r.tasks[:stop] {
		if t.Tool == Depend {
			err = r.writeRules(t.Output)
		}
	}
	if stop < len(r.tasks) {
		r.result.Status = r.tasks[stop].status
		process.Sweep(0) // what the cancelled steps had started
	} else if r.printed < len(r.tasks) {
		err = errors.New("some of nvcc's steps never became ready\nfix: set pipeline = false, and report this line as a bug")
	} else if staged != "" && err == nil {
		err = move(staged, last.Output)
	}
	return r.result, err
}

func (r *run) writeRules(path string) error {
	staged := filepath.Join(r.Scratch, "rules.d")
	if err := os.WriteFile(staged, r.rules, 0o666); err != nil {
		return err
	}
	return move(staged, path)
}

// move renames a file, or across file systems copies it in one step.
func move(from, to string) error {
	err := os.Rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return files.WriteFrom(to, f, info.Mode())
}

type outcome struct {
	task    *task
	lease   *slots.Lease
	status  process.Status
	err     error
	starved bool
	timing  record.Step
}

var outOfMemory = text.Pattern(`(?m)^Killed$|died due to signal 9|Killed signal terminated|internal compiler error: Killed|` +
	`(?i:out of memory allocating|catastrophic error: out of memory|LLVM ERROR: out of memory|virtual memory exhausted)|throwing an instance of 'std::bad_alloc'`)

// Starved reports whether a failed step's diagnostics say that it was killed or ran out of memory.
func Starved(stderr []byte) bool {
	const lastWords = 64 << 10 // the errors of a template can run to hundreds of megabytes
	return outOfMemory().Match(stderr[max(0, len(stderr)-lastWords):])
}

func (r *run) execute(ctx context.Context, t *task, lease *slots.Lease) outcome {
	start := time.Now()
	o := outcome{task: t, lease: lease, timing: record.Step{Name: t.Name(), Start: start}}
	t.stdout.Reset()
	t.stderr.Reset()
	var err error
	if t.before != nil {
		err = t.before(ctx)
	}
	if t.inProcess != nil {
		err = t.inProcess()
		o.timing.CPU = time.Since(start).Seconds() // near enough: it neither waits nor forks
	} else if err == nil {
		cmd := r.shell(t.command)
		cmd.Env = append(r.fast.tuning(t), cmd.Env...)
		cmd.Stdout, cmd.Stderr = &t.stdout, &t.stderr
		var usage process.Usage
		o.status, usage, err = process.Measure(ctx, cmd, time.Second, lease.Grow)
		if o.timing.CPU, o.timing.Memory = usage.CPU.Seconds(), usage.Memory; o.status.OK() && err == nil {
			r.work(t).Remember(usage.Memory)
		}
	}
	o.starved = ctx.Err() == nil && (o.status.Signal == syscall.SIGKILL || !o.status.OK() && Starved(t.stderr.Bytes()))
	switch {
	case err != nil:
		o.status, o.err = process.Status{Code: 1}, err
		fmt.Fprintf(&t.stderr, "archc: %s: %v\n", t.Name(), err)
	case o.status.Signal != 0 && ctx.Err() == nil: // as nvcc reports it
		fmt.Fprintf(&t.stderr, "nvcc error   : '%s' died due to signal %d\n", t.Tool, int(o.status.Signal))
		o.status = process.Status{Code: int(o.status.Signal)}
	}
	o.timing.Seconds = time.Since(start).Seconds()
	return o
}

func (r *run) shell(command string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", "exec "+command)
	cmd.Env = slices.Concat(r.Env, r.Graph.Env)
	return cmd
}

func (r *run) succeeds(ctx context.Context, command string) bool {
	status, err := process.Run(ctx, r.shell(command), time.Second)
	return err == nil && status.OK()
}
