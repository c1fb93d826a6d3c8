package ui

import (
	"strings"
	"unicode/utf8"

	"archc/internal/list"
	"archc/internal/text"
)

// Cell is a piece of text in a style.
type Cell struct {
	Text  string
	Style Style
}

// Cell returns a text in this style.
func (s Style) Cell(text string) Cell { return Cell{text, s} }

// Row returns a cell in this style for each text.
func (s Style) Row(texts ...string) []Cell { return list.Map(texts, s.Cell) }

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
		padded := Plain.Row(indent)
		for i, c := range row {
			padded = append(padded, c, Plain.Cell(strings.Repeat(" ", widths[i]-width(c)+2)))
		}
		p.Cells(padded...)
	}
}
