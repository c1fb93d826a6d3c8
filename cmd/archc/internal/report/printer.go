// Package report words what the commands print, as text and as JSON.
package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"archc/archdb/fix"
	"archc/archdb/text"
)

// Printer writes text, in which whatever came from outside stays text.
type Printer struct {
	w        io.Writer
	terminal bool
	colour   bool
}

// To returns a printer that uses colour if f is a terminal that wants it.
func To(f *os.File) Printer {
	terminal := IsTerminal(f)
	return Printer{f, terminal, terminal && os.Getenv("NO_COLOR") == ""}
}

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

// Warning writes one of archc's own, with its fix.
func (p Printer) Warning(m fix.Message) { p.Message("warning: " + m.String()) }

var fixLabel = cell{"fix: ", bold}

// fix writes a fix, if there is one. A rule's lines stand bare, to be pasted.
func (p Printer) fix(f fix.Fix) {
	line := fix.Fix{Advice: f.Advice, Command: f.Command}.String()
	switch {
	case f.Rule != nil:
		p.line(fixLabel, cell{text: line + ":"})
		for _, ruleLine := range text.Lines(f.Rule.String()) {
			p.Line(ruleLine)
		}
	case !f.IsZero():
		p.line(fixLabel, cell{text: line})
	}
}

// short writes a path from the current folder if it is under it.
func short(path string) string {
	cwd, err := os.Getwd()
	if rest, ok := strings.CutPrefix(path, cwd+"/"); ok && err == nil {
		return rest
	}
	return path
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
