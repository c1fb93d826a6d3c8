package ui

import (
	"fmt"
	"io"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

// Markdown writes GitHub's Markdown. Whatever came from outside goes into a code span or a block of code, where it can
// be neither markup nor a link nor a mention.
type Markdown struct{ Out io.Writer }

// Code returns text as a code span.
func Code(s string) string {
	s = text.Printable(s)
	ticks := backticksAround(s, 1)
	switch {
	case s == "":
		return ""
	case len(ticks) > 1: // a span loses one space at each end
		return ticks + " " + s + " " + ticks
	}
	return ticks + s + ticks
}

// backticksAround returns a run of backticks that is longer than any in a text.
func backticksAround(s string, fewest int) string {
	ticks := strings.Repeat("`", fewest)
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	return ticks
}

// Paragraph writes Markdown as it is, and an empty line.
func (m Markdown) Paragraph(markdown string) { _, _ = fmt.Fprint(m.Out, markdown, "\n\n") }

// Table writes rows of Markdown, of which the first is the head.
func (m Markdown) Table(rows [][]string) {
	line := func(cells []string) string {
		escaped := list.Map(cells, func(cell string) string { return strings.ReplaceAll(cell, "|", `\|`) })
		return "| " + strings.Join(escaped, " | ") + " |"
	}
	lines := []string{line(rows[0]), "|" + strings.Repeat("---|", len(rows[0]))}
	m.Paragraph(strings.Join(append(lines, list.Map(rows[1:], line)...), "\n"))
}

// Block writes what print would write on a terminal as a block of code, unless that is nothing.
func (m Markdown) Block(print func(Printer)) {
	if block := Fenced(print); block != "" {
		m.Paragraph(block)
	}
}

// Fenced returns the Markdown that Block would write, without the end of its last line.
func Fenced(print func(Printer)) string {
	var body strings.Builder
	print(Printer{Out: &body})
	content := strings.Trim(body.String(), "\n")
	if content == "" {
		return ""
	}
	fence := backticksAround(content, 3)
	return fence + "text\n" + content + "\n" + fence
}
