// Package ui writes to a terminal or a pipe: lines, tables, fixes, progress and JSON. Whatever came from outside stays
// text.
package ui

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"archc/internal/fix"
	"archc/internal/text"
)

// Printer writes text.
type Printer struct {
	Out        io.Writer
	IsTerminal bool
	colour     bool
}

// To returns a printer that uses colour if f is a terminal that wants it.
func To(f *os.File) Printer {
	isTerminal := IsTerminal(f)
	return Printer{Out: f, IsTerminal: isTerminal, colour: isTerminal && os.Getenv("NO_COLOR") == ""}
}

// IsTerminal reports whether f is a terminal that can redraw a line.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// Style is how text looks on a terminal.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Cells writes cells side by side, as one line.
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
func (p Printer) Line(s string) { p.Cells(Plain.Cell(s)) }

// Linef is Line with a format.
func (p Printer) Linef(format string, args ...any) { p.Line(fmt.Sprintf(format, args...)) }

// Labelled writes a line such as "cause: ...", with its label in a style.
func (p Printer) Labelled(style Style, label, s string) {
	p.Cells(style.Cell(label), Plain.Cell(": "+s))
}

// Conclusion writes a command's last line, which starts with "ok" or "not ok".
func (p Printer) Conclusion(ok bool, s string) {
	if ok {
		p.Labelled(Green, "ok", s)
	} else {
		p.Labelled(Red, "not ok", s)
	}
}

// Message writes archc's own words about itself, each line marked as such.
func (p Printer) Message(message string) {
	for _, line := range text.Lines(message) {
		p.Line("archc: " + line)
	}
}

// Warning writes one of archc's own, with its fix.
func (p Printer) Warning(m fix.Problem) { p.Message("warning: " + m.String()) }

// Fix writes a fix, if there is one. A rule's lines stand bare, to be pasted.
func (p Printer) Fix(f fix.Fix) {
	line := fix.Fix{Advice: f.Advice, Command: f.Command}.String()
	switch {
	case f.Rule != nil:
		p.Labelled(Bold, "fix", line+":")
		for _, ruleLine := range text.Lines(f.Rule.String()) {
			p.Line(ruleLine)
		}
	case !f.IsZero():
		p.Labelled(Bold, "fix", line)
	}
}

// Path writes a path for $(...), where it must stay as it is. Only a terminal gets it escaped.
func (p Printer) Path(path string) {
	if p.IsTerminal {
		p.Line(path)
	} else {
		_, _ = fmt.Fprintln(p.Out, path)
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

// Clip shortens a long name, such as a kernel's, unless it is wanted whole.
func Clip(name string, whole bool) string {
	const widest = 140
	if runes := []rune(name); !whole && len(runes) > widest {
		return string(runes[:widest]) + "..."
	}
	return name
}
