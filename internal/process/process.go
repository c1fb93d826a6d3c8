// Package process runs children so that output, exit status and signals pass through, and nothing outlives
// an interrupt.
package process

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// Status is how a process ended.
type Status struct {
	Code   int
	Signal syscall.Signal // if one ended it
}

// OK reports success.
func (s Status) OK() bool { return s == Status{} }

// Exit ends this process in the same way.
func (s Status) Exit() {
	if s.Signal == 0 {
		os.Exit(s.Code)
	}
	raise(s.Signal)
	os.Exit(128 + int(s.Signal))
}

// interrupt is why a context from Watch ended.
type interrupt struct{ signal syscall.Signal }

func (i interrupt) Error() string { return i.signal.String() }

// Watch returns a context that ends when this process is asked to stop. Signals that were ignored when it
// started, as under nohup, stay ignored.
func Watch() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	go func() {
		s, _ := (<-signals).(syscall.Signal)
		cancel(interrupt{s})
	}()
	return ctx
}

// Interrupted returns the status to end with, if a signal has ended ctx.
func Interrupted(ctx context.Context) (Status, bool) {
	var i interrupt
	ok := errors.As(context.Cause(ctx), &i)
	return Status{Signal: i.signal}, ok
}

// Run starts a child and waits for it. It stays in this process group, so that a terminal's Ctrl-Z and a
// build tool's kill reach it. If ctx ends, everything below the child gets the signal, and after the grace
// period is killed.
func Run(ctx context.Context, cmd *exec.Cmd, grace time.Duration) (Status, error) {
	return run(ctx, cmd, grace, nil)
}

// Usage is what a child and those below it used.
type Usage struct {
	CPU    time.Duration
	Memory int64 // the peak of the largest of them
}

// Measure is Run, and reports the memory that the child and those below it hold while it runs.
func Measure(ctx context.Context, cmd *exec.Cmd, grace time.Duration, holds func(bytes int64)) (Status, Usage, error) {
	status, err := run(ctx, cmd, grace, holds)
	if cmd.ProcessState == nil {
		return status, Usage{}, err
	}
	return status, Usage{cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak(cmd.ProcessState)}, err
}

func run(ctx context.Context, cmd *exec.Cmd, grace time.Duration, holds func(int64)) (Status, error) {
	stop := func() Status {
		if s, ok := Interrupted(ctx); ok {
			return s
		}
		return Status{Signal: syscall.SIGTERM}
	}
	select {
	case <-ctx.Done():
		return stop(), nil
	default:
	}
	adopt(cmd)
	cmd.WaitDelay = time.Second // for a daemon that the child started, which holds its output open
	if err := cmd.Start(); err != nil {
		return Status{}, err
	}
	done := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState says it all
		close(done)
	}()
	for start := time.Now(); holds != nil; {
		select {
		case <-time.After(min(100*time.Millisecond+time.Since(start)/20, time.Second)): // a long step grows slowly
			holds(resident(cmd.Process.Pid))
			continue
		case <-done:
		case <-ctx.Done():
		}
		break
	}
	select {
	case <-done:
	case <-ctx.Done():
		if s := stop().Signal; !fromTerminal(s) {
			signalTree(cmd.Process.Pid, s)
		}
		select {
		case <-done:
		case <-time.After(grace):
			signalTree(cmd.Process.Pid, syscall.SIGKILL)
			<-done
		}
		return stop(), nil
	}
	if s, ok := Interrupted(ctx); ok { // the child had the signal too, and was quicker
		return s, nil
	}
	if wait, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return Status{Signal: wait.Signal()}, nil
	}
	return Status{Code: cmd.ProcessState.ExitCode()}, nil
}

// Sweep ends whatever this process's children left running, giving it the grace period to clean up.
func Sweep(grace time.Duration) {
	const giveUp = 5 * time.Second // on a process stuck in the kernel
	start := time.Now()
	signal := syscall.SIGTERM
	for signalTree(os.Getpid(), signal) > 0 && time.Since(start) < grace+giveUp {
		signal = 0 // only see who is left
		if time.Since(start) > grace {
			signal = syscall.SIGKILL
		}
		time.Sleep(5 * time.Millisecond)
	}
}
