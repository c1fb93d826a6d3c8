package process

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// tapped returns what a line of shell writes through a tap that is like an output.
func tapped(t *testing.T, like *os.File, line string) string {
	var copied strings.Builder
	tap, err := NewTap(like, &copied)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", line)
	cmd.Stdout = tap.In
	if err := cmd.Run(); err != nil {
		t.Error(err)
	}
	tap.Close()
	return copied.String()
}

func TestATapIsATerminalOnlyLikeOne(t *testing.T) {
	master, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = master.Close(), terminal.Close() }()
	if err := pty.Setsize(terminal, &pty.Winsize{Rows: 30, Cols: 111}); err != nil {
		t.Fatal(err)
	}
	const line = `test -t 1 && stty size <&1; printf 'a\rb\n'`
	if got := tapped(t, terminal, line); got != "30 111\na\rb\n" {
		t.Errorf("%q", got)
	}
	if got := tapped(t, nil, line); got != "a\rb\n" {
		t.Errorf("%q", got)
	}
}

func TestWhatOutlivesTheChildKeepsItsOutput(t *testing.T) {
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = out.Close(), in.Close() }()
	gate := t.TempDir() + "/gate"
	line := "echo early; (until test -e " + gate + "; do sleep 0.05; done; echo late) &"
	if got := tapped(t, in, line); got != "early\n" {
		t.Errorf("%q", got)
	}
	if err := os.WriteFile(gate, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	late := make([]byte, 4)
	if _, err := out.Read(late); err != nil || string(late) != "late" {
		t.Errorf("%q, %v", late, err)
	}
}
