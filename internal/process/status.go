package process

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// Status is how a process ended.
type Status struct {
	Code   int
	Signal syscall.Signal // if a signal ended it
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
func Interrupted(ctx context.Context) (Status, bool) { return InterruptIn(context.Cause(ctx)) }

// InterruptIn returns the status to end with, if an error is why a context from Watch ended.
func InterruptIn(err error) (Status, bool) {
	i, ok := errors.AsType[interrupt](err)
	return Status{Signal: i.signal}, ok
}
