// Package process runs children so that output, exit status and signals pass through, and nothing outlives
// an interrupt.
package process

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Run starts a child and waits for it. It stays in this process group, so that a terminal's Ctrl-Z and a
// build tool's kill reach it. If ctx ends, everything below the child gets the signal, and after the grace
// period is killed.
func Run(ctx context.Context, cmd *exec.Cmd, grace time.Duration) (Status, error) {
	return run(ctx, cmd, grace, nil)
}

// Usage is what a child and the processes below it used.
type Usage struct {
	CPU    time.Duration
	Memory int64 // the peak of the largest of them
}

// Measure is Run, and returns what the child used. While the child runs, holds is told how much memory it and the
// processes below it have.
func Measure(ctx context.Context, cmd *exec.Cmd, grace time.Duration, holds func(bytes int64)) (Status, Usage, error) {
	status, err := run(ctx, cmd, grace, holds)
	state := cmd.ProcessState
	if state == nil {
		return status, Usage{}, err
	}
	return status, Usage{CPU: state.UserTime() + state.SystemTime(), Memory: peak(state)}, err
}

func run(ctx context.Context, cmd *exec.Cmd, grace time.Duration, holds func(int64)) (Status, error) {
	select {
	case <-ctx.Done(): // an interrupt is a status, and no error
		return stopStatus(ctx), nil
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
	start := time.Now()
	for {
		var measure <-chan time.Time // stays nil, and so silent, if nobody asks
		if holds != nil {
			pause := 100*time.Millisecond + time.Since(start)/20 // a long step grows slowly
			measure = time.After(min(pause, time.Second))
		}
		select {
		case <-measure:
			holds(resident(cmd.Process.Pid))
		case <-done:
			return endStatus(ctx, cmd.ProcessState), nil
		case <-ctx.Done():
			status := stopStatus(ctx)
			stop(cmd.Process.Pid, status.Signal, grace, done)
			return status, nil
		}
	}
}

// stopStatus is the status of a child whose context has ended: the signal that this process got, or else SIGTERM.
func stopStatus(ctx context.Context) Status {
	s, _ := Interrupted(ctx)
	return Status{Signal: cmp.Or(s.Signal, syscall.SIGTERM)}
}

// endStatus is the status of a child that has ended by itself.
func endStatus(ctx context.Context, state *os.ProcessState) Status {
	if s, ok := Interrupted(ctx); ok { // the child had the signal too, and was quicker
		return s
	}
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return Status{Signal: wait.Signal()}
	}
	return Status{Code: state.ExitCode()}
}

// stop signals a child and all below it, kills them after the grace period, and returns once the child is done.
func stop(pid int, s syscall.Signal, grace time.Duration, done <-chan struct{}) {
	if !fromTerminal(s) {
		signalTree(pid, s)
	}
	select {
	case <-done:
	case <-time.After(grace):
		signalTree(pid, syscall.SIGKILL)
		<-done
	}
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
