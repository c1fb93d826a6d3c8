// Package ui words what the commands print, as text and as JSON.
package ui

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"archc/internal/fix"
	"archc/internal/text"
)

// Printer writes text, in which whatever came from outside stays text.
type Printer struct {
	Out        io.Writer
	IsTerminal bool
	colour     bool
}

// To returns a printer that uses colour if f is a terminal that wants it.
func To(f *os.File) Printer {
	terminal := IsTerminal(f)
	return Printer{f, terminal, terminal && os.Getenv("NO_COLOR") == ""}
}

// IsTerminal reports whether f is a terminal that can redraw a line.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

type Style string

const (
	Plain  Style = ""
	Bold   Style = "1"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

type Cell struct {
	Text  string
	Style Style
}

// Cell returns a text in this style.
func (s Style) Cell(text string) Cell { return Cell{text, s} }

// Row returns a cell in this style for each text.
func (s Style) Row(texts ...string) []Cell {
	row := make([]Cell, len(texts))
	for i, t := range texts {
		row[i] = Cell{t, s}
	}
	return row
}

// Cells writes cells side by side.
func (p Printer) Cells(row ...Cell) {
	var b strings.Builder
	for _, c := range row {
		if s := text.Printable(c.Text); p.colour && c.Style != Plain {
			b.WriteString("\x1b[" + string(c.Style) + "m" + s + "\x1b[0m")
		} else {
			b.WriteString(s)
		}
	}
	_, _ = fmt.Fprintln(p.Out, strings.TrimRight(b.String(), " "))
}

// Line writes one line.
func (p Printer) Line(s string) { p.Cells(Cell{Text: s}) }

// Message writes archc's own words about itself, each line marked as such.
func (p Printer) Message(message string) {
	for _, line := range text.Lines(message) {
		p.Line("archc: " + line)
	}
}

// Warning writes one of archc's own, with its fix.
func (p Printer) Warning(m fix.Message) { p.Message("warning: " + m.String()) }

var FixLabel = Cell{"fix: ", Bold}

// Fix writes a fix, if there is one. A rule's lines stand bare, to be pasted.
func (p Printer) Fix(f fix.Fix) {
	line := fix.Fix{Advice: f.Advice, Command: f.Command}.String()
	switch {
	case f.Rule != nil:
		p.Cells(FixLabel, Cell{Text: line + ":"})
		for _, ruleLine := range text.Lines(f.Rule.String()) {
			p.Line(ruleLine)
		}
	case !f.IsZero():
		p.Cells(FixLabel, Cell{Text: line})
	}
}

// ShortPath writes a path from the current folder if it is under it.
func ShortPath(path string) string {
	cwd, err := os.Getwd()
	if rest, ok := strings.CutPrefix(path, cwd+"/"); ok && err == nil {
		return rest
	}
	return path
}

// Table writes rows in columns.
func (p Printer) Table(indent string, rows [][]Cell) {
	width := func(c Cell) int { return utf8.RuneCountInString(text.Printable(c.Text)) }
	widths := map[int]int{}
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], width(c))
		}
	}
	for _, row := range rows {
		padded := []Cell{{Text: indent}}
		for i, c := range row {
			padded = append(padded, c, Cell{Text: strings.Repeat(" ", widths[i]-width(c)+2)})
		}
		p.Cells(padded...)
	}
}

func Clip(name string, whole bool) string {
	const widest = 140
	if runes := []rune(name); !whole && len(runes) > widest {
		return string(runes[:widest]) + "..."
	}
	return name
}

// Path writes a path for $(...), where it must stay as it is. Only a terminal gets it escaped.
func (p Printer) Path(path string) {
	if p.IsTerminal {
		p.Line(path)
	} else {
		_, _ = fmt.Fprintln(p.Out, path)
	}
}
