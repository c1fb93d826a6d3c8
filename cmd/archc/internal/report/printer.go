// Package report writes archc's answers as text and as JSON.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"archc/archdb/text"
)

// Schema is the version of every JSON answer. Keys are added to it, and never renamed or removed.
const Schema = 1

// Printer writes text, in which whatever came from outside stays text.
type Printer struct {
	w      io.Writer
	colour bool
}

// To returns a printer that uses colour if f is a terminal that wants it.
func To(f *os.File) Printer { return Printer{f, IsTerminal(f) && os.Getenv("NO_COLOR") == ""} }

// IsTerminal reports whether f is a terminal that can redraw a line.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

type style string

const (
	plain  style = ""
	bold   style = "1"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

type cell struct {
	text  string
	style style
}

func cells(s style, texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, t := range texts {
		row[i] = cell{t, s}
	}
	return row
}

// line writes cells side by side.
func (p Printer) line(row ...cell) {
	var b strings.Builder
	for _, c := range row {
		if s := text.Printable(c.text); p.colour && c.style != plain {
			b.WriteString("\x1b[" + string(c.style) + "m" + s + "\x1b[0m")
		} else {
			b.WriteString(s)
		}
	}
	_, _ = fmt.Fprintln(p.w, strings.TrimRight(b.String(), " "))
}

// Line writes one line.
func (p Printer) Line(s string) { p.line(cell{text: s}) }

// Message writes archc's own words about itself, each line marked as such.
func (p Printer) Message(message string) {
	for _, line := range text.Lines(message) {
		p.Line("archc: " + line)
	}
}

// Fix writes a fix, whose further lines are there to be pasted.
func (p Printer) Fix(fix string) {
	first, rest, more := strings.Cut(fix, "\n")
	p.line(cell{"fix: ", bold}, cell{text: first})
	for line := range strings.SplitSeq(rest, "\n") {
		if more {
			p.Line(line)
		}
	}
}

// table writes rows in columns.
func (p Printer) table(indent string, rows [][]cell) {
	width := func(c cell) int { return utf8.RuneCountInString(text.Printable(c.text)) }
	widths := map[int]int{}
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], width(c))
		}
	}
	for _, row := range rows {
		padded := []cell{{text: indent}}
		for i, c := range row {
			padded = append(padded, c, cell{text: strings.Repeat(" ", widths[i]-width(c)+2)})
		}
		p.line(padded...)
	}
}

// JSON writes a value, with everything that a terminal could act on escaped.
func JSON[T any](w io.Writer, value T) error {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	var safe strings.Builder
	for _, r := range b.String() {
		if r >= 0x7f && text.Printable(string(r)) != string(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, safe.String())
	return err
}

// Every calls tick at each interval until stop is called; stop waits for a tick in progress.
func Every(interval time.Duration, tick func()) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(interval):
				tick()
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

// Progress keeps a status line on a terminal's stderr while work lasts, and leaves no trace of it.
func Progress(status func() string) (stop func()) {
	if !IsTerminal(os.Stderr) {
		return func() {}
	}
	const clearLine = "\r\x1b[K"
	last, start := "", time.Now()
	halt := Every(400*time.Millisecond, func() {
		last = clearLine
		fmt.Fprintf(os.Stderr, "%sarchc: %s, %s", clearLine, text.Printable(status()), time.Since(start).Round(time.Second))
	})
	return func() {
		halt()
		fmt.Fprint(os.Stderr, last)
	}
}
