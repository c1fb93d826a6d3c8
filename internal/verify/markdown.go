package verify

import (
	"strings"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// marks stand in for the colours of a terminal.
var marks = map[ui.Style]string{ui.Green: "✅ ", ui.Yellow: "⚠️ ", ui.Red: "❌ "}

// PrintMarkdown writes a report for a CI job's summary or a pull request: its last line, its table, and what is wrong.
func PrintMarkdown(m ui.Markdown, r Report, all bool) {
	printHeading(m, r.OK, conclusion(r)+notJudged(r))
	l := layOut(r, all)
	printMarkdownTable(m, l.table)
	if l.omitted > 0 {
		m.Paragraph(andMore(l.omitted))
	}
	for _, e := range explanationsOf(r, l.explained, all) {
		m.Paragraph("#### " + strings.Join(list.Map(e.titles, ui.Code), ", "))
		m.Block(func(p ui.Printer) {
			for _, line := range e.lines {
				p.Line(line)
			}
		})
	}
	if fixes, omitted := fixesOf(r, all); len(fixes) > 0 {
		printMarkdownFixes(m, fixes)
		if omitted > 0 {
			m.Paragraph(andMore(omitted))
		}
	}
	m.Block(func(p ui.Printer) {
		countWarnings(p, l.counted)
		printMachines(p, r)
	})
}

// PrintChangesInMarkdown is PrintMarkdown for a comparison with a baseline.
func PrintChangesInMarkdown(m ui.Markdown, r Report, changes []Change, all bool) {
	printHeading(m, r.OK, comparisonsConclusion(r, changes))
	printMarkdownTable(m, tableOfChanges(changes))
	m.Block(func(p ui.Printer) { printWorse(p, r, changes, all) })
}

func printHeading(m ui.Markdown, ok bool, conclusion string) {
	answer := marks[ui.Red] + "archc verify: not ok"
	if ok {
		answer = marks[ui.Green] + "archc verify: ok"
	}
	m.Paragraph("### " + answer)
	m.Paragraph(ui.Code(conclusion))
}

// printMarkdownTable takes the cells that have a colour for archc's own words, and all others for names.
func printMarkdownTable(m ui.Markdown, table [][]ui.Cell) {
	m.Table(list.Map(table, func(row []ui.Cell) []string {
		return list.Map(row, func(c ui.Cell) string {
			if mark, isOwn := marks[c.Style]; isOwn || c.Text == string(verdict.NA) {
				return mark + c.Text
			}
			return ui.Code(c.Text)
		})
	}))
}

func printMarkdownFixes(m ui.Markdown, fixes []fix.Fix) {
	m.Paragraph("#### What to do")
	for _, f := range fixes {
		m.Block(func(p ui.Printer) {
			if !f.Command.IsZero() && f.Advice != "" { // so that the command can be copied
				p.Line("# " + f.Advice)
				f.Advice = ""
			}
			for line := range strings.Lines(f.String()) {
				p.Line(strings.TrimSuffix(line, "\n"))
			}
		})
	}
}
