package verify

import (
	"strings"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// ComparedJSON is the JSON of `archc verify --baseline`.
type ComparedJSON struct {
	JSON
	Baseline []Change `json:"baseline"`
}

// PrintChanges writes a row for the targets that fare alike, and then what got worse.
func PrintChanges(p ui.Printer, r Report, changes []Change, all bool) {
	p.Table("", tableOfChanges(changes))
	p.Line("")
	printWorse(p, r, changes, all)
	p.Conclusion(r.OK, comparisonsConclusion(r, changes))
}

func tableOfChanges(changes []Change) [][]ui.Cell {
	rows := [][]ui.Cell{ui.Bold.Row("BASELINE", "NOW", "", "TARGETS")}
	for _, alike := range list.Groups(changes, func(c Change) [3]any { return [3]any{c.Before, c.Now, c.IsWorse} }) {
		var mark ui.Cell
		if alike[0].IsWorse {
			mark = ui.Red.Cell("worse")
		}
		before, targets := ui.Plain.Cell(string(alike[0].Before)), ui.Plain.Cell(targetsOf(alike, ", "))
		rows = append(rows, []ui.Cell{before, Cell(alike[0].Now), mark, targets})
	}
	return rows
}

func onlyWorse(changes []Change) []Change {
	return list.Filter(changes, func(c Change) bool { return c.IsWorse })
}

func printWorse(p ui.Printer, r Report, changes []Change, all bool) {
	w, worse := newWording(r, all), onlyWorse(changes)
	for _, c := range worse {
		lines := list.Map(c.Faults, func(reason verdict.Reason) string { return "  a new fault: " + string(reason) })
		lines = append(lines, w.kernels(c.Kernels)...)
		if len(lines) > 0 {
			p.Line("worse on " + c.Target + ":")
		}
		for _, line := range lines {
			p.Line(line)
		}
	}
	if len(worse) > 0 {
		const advice = "for the causes and their fixes, verify it without --baseline, and with --target %s"
		p.Fix(fix.Advise(advice, targetsOf(worse, ",")))
	}
}

func comparisonsConclusion(r Report, changes []Change) string {
	if worse := onlyWorse(changes); len(worse) > 0 {
		return "worse than the baseline on " + targetsOf(worse, ", ") + notJudged(r)
	}
	return "no target fares worse than in the baseline" + notJudged(r)
}

func targetsOf(changes []Change, separator string) string {
	return strings.Join(list.Map(changes, func(c Change) string { return c.Target }), separator)
}
