package process

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func shell(script string) *exec.Cmd { return exec.Command("/bin/sh", "-c", script) }

func TestRunPassesTheStatusOn(t *testing.T) {
	for script, want := range map[string]Status{
		"true": {}, "exit 3": {Code: 3}, "kill -KILL $$": {Signal: syscall.SIGKILL},
	} {
		if got, err := Run(t.Context(), shell(script), time.Second); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", script, got, err)
		}
	}
	if _, err := Run(t.Context(), exec.Command("/no/such/program"), time.Second); err == nil {
		t.Error("a missing program was started")
	}
}

func TestNothingStartsAfterAnInterrupt(t *testing.T) {
	for cause, want := range map[error]syscall.Signal{
		context.Canceled: syscall.SIGTERM, interrupt{syscall.SIGHUP}: syscall.SIGHUP,
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(cause)
		cmd := shell("true")
		if got, _ := Run(ctx, cmd, time.Second); got != (Status{Signal: want}) || cmd.Process != nil {
			t.Errorf("%v: got %+v, and the process %v", cause, got, cmd.Process)
		}
		if _, ok := Interrupted(ctx); ok != (want == syscall.SIGHUP) {
			t.Errorf("%v: interrupted is %v", cause, ok)
		}
	}
}

// runUntilItPrints interrupts a script once it has printed the id of a process, and returns that id.
func runUntilItPrints(t *testing.T, script string, grace time.Duration) (cmd *exec.Cmd, pid int) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = r.Close(), w.Close() }()
	ctx, cancel := context.WithCancelCause(t.Context())
	printed := make(chan int, 1)
	go func() {
		var pid int
		_, _ = fmt.Fscan(bufio.NewReader(r), &pid)
		printed <- pid
		cancel(interrupt{syscall.SIGTERM})
	}()
	cmd = shell(script)
	cmd.Stdout = w
	if got, err := Run(ctx, cmd, grace); got != (Status{Signal: syscall.SIGTERM}) || err != nil {
		t.Fatalf("got %+v, %v", got, err)
	}
	return cmd, <-printed
}

func eventually(t *testing.T, what string, isSo func() bool) {
	t.Helper()
	for start := time.Now(); !isSo(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatal("never so: " + what)
		}
	}
}

func TestAnInterruptReachesGrandchildren(t *testing.T) {
	_, grandchild := runUntilItPrints(t, "sleep 60 & echo $!; wait", time.Minute)
	eventually(t, "the grandchild ends", func() bool { return !isAtWork(grandchild) })
}

func TestAChildThatIgnoresTheSignalIsKilled(t *testing.T) {
	cmd, _ := runUntilItPrints(t, "trap '' TERM; echo $$; exec sleep 60", 20*time.Millisecond)
	if got := endStatus(t.Context(), cmd.ProcessState); got.Signal != syscall.SIGKILL {
		t.Errorf("it ended with %+v", got)
	}
}

func TestSweepEndsOrphans(t *testing.T) {
	out, err := os.Create(t.TempDir() + "/pid")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = out.Close() }()
	cmd := shell("sleep 60 & echo $!")
	cmd.Stdout = out
	_, _ = Run(t.Context(), cmd, time.Second)
	var orphan int
	printed, _ := os.ReadFile(out.Name())
	if _, _ = fmt.Sscan(string(printed), &orphan); !isAtWork(orphan) {
		t.Fatalf("%q is not running", printed)
	}
	if Sweep(time.Second); isAtWork(orphan) {
		t.Error("the orphan outlives the sweep")
	}
}

func TestMeasureReportsMemory(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var held int64
	_, usage, err := Measure(ctx, Disposable("sleep", "60"), time.Second, func(bytes int64) {
		if held = bytes; held > 0 {
			cancel()
		}
	})
	const least, most = 4 << 10, 1 << 30
	if err != nil || min(held, usage.Memory) < least || max(held, usage.Memory) > most {
		t.Errorf("it held %d bytes, and used %+v: %v", held, usage, err)
	}
}

func TestStopped(t *testing.T) {
	cmd := Disposable("sleep", "60")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pid := cmd.Process.Pid
	if Stopped(pid) {
		t.Error("a running process is stopped")
	}
	_ = cmd.Process.Signal(syscall.SIGSTOP)
	eventually(t, "it is stopped", func() bool { return Stopped(pid) })
	_ = cmd.Process.Kill()
	if _ = cmd.Wait(); Stopped(pid) {
		t.Error("a process that is gone is stopped")
	}
}
