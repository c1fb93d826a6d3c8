package ui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"archc/internal/fix"
)

type rule string

func (r rule) String() string { return string(r) }

func TestPrinter(t *testing.T) {
	for want, write := range map[string]func(Printer){
		"a\\x1b[2J\\x0ab\n":               func(p Printer) { p.Linef("%s", "a\x1b[2J\nb") },
		"\x1b[32mok\x1b[0m: fine\n":       func(p Printer) { p.Conclusion(true, "fine") },
		"\x1b[31mnot ok\x1b[0m: 1 of 2\n": func(p Printer) { p.Conclusion(false, "1 of 2") },
		"archc: warning: odd\narchc: fix: look\n": func(p Printer) {
			p.Warning(fix.Problem{Text: "odd", Fix: fix.Advise("look")})
		},
		"\x1b[1mfix\x1b[0m: add:\n[[rule]]\nk = 1\n": func(p Printer) {
			p.Fix(fix.Fix{Advice: "add", Rule: rule("[[rule]]\nk = 1")})
		},
		"\x1b[1mfix\x1b[0m: run: rm 'a b'\n": func(p Printer) {
			p.Fix(fix.Fix{Advice: "run", Command: fix.Run("rm", "a b")})
		},
		"":          func(p Printer) { p.Fix(fix.Fix{}) },
		"a\tb\n":    func(p Printer) { p.Path("a\tb") },
		"a\\x09b\n": func(p Printer) { p.IsTerminal = true; p.Path("a\tb") },
		"> é      b\n> a\\x09  c\n": func(p Printer) {
			p.Table("> ", [][]Cell{Plain.Row("é", "b"), Plain.Row("a\t", "c")})
		},
	} {
		var got strings.Builder
		write(Printer{Out: &got, colour: true})
		if got.String() != want {
			t.Errorf("got %q, want %q", got.String(), want)
		}
	}
}

func TestAFileGetsNoColour(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	To(f).Conclusion(true, "fine")
	if got, _ := os.ReadFile(f.Name()); f.Close() != nil || string(got) != "ok: fine\n" {
		t.Errorf("got %q", got)
	}
}

func TestJSONHoldsNothingThatATerminalActsOn(t *testing.T) {
	var got strings.Builder
	if err := JSON(&got, "é<\x1b\u009b\u202e"); err != nil || got.String() != `"é<\u001b\u009b\u202e"`+"\n" {
		t.Errorf("got %s, %v", got.String(), err)
	}
}

func TestShortNames(t *testing.T) {
	t.Chdir(t.TempDir())
	here, _ := os.Getwd()
	long := strings.Repeat("é", 141)
	for got, want := range map[string]string{
		ShortPath(here + "/a/b"): "a/b",
		ShortPath(here + "x/b"):  here + "x/b",
		Clip(long, false):        long[2:] + "...",
		Clip(long, true):         long,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestStopWaitsForATick(t *testing.T) {
	started, hasEnded := make(chan bool, 100), false
	stop := Every(time.Millisecond, func() {
		hasEnded = false
		started <- true
		time.Sleep(5 * time.Millisecond)
		hasEnded = true
	})
	<-started
	if stop(); !hasEnded {
		t.Error("a tick is still running")
	}
}
