package verify

import (
	"strings"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// Compared is the JSON of `archc verify --baseline`.
type Compared struct {
	Verdicts
	Baseline []ChangeJSON `json:"baseline"`
}

// ChangeJSON is how one target fares, beside how it did in the baseline.
type ChangeJSON struct {
	Target  string           `json:"target"`
	Before  verdict.Verdict  `json:"before"`
	Now     verdict.Verdict  `json:"now"`
	Worse   bool             `json:"worse"`
	Kernels []string         `json:"kernels,omitempty"`
	Faults  []verdict.Reason `json:"reasons,omitempty"`
}

// ComparedOf converts a report and its changes.
func ComparedOf(r *Report, changes []Change) Compared {
	c := Compared{Verdicts: VerdictsOf(r)}
	for _, x := range changes {
		c.Baseline = append(c.Baseline, ChangeJSON{x.Target.String(), x.Before, x.Now, x.IsWorse, x.Kernels, x.Faults})
	}
	return c
}

// PrintChanges writes a row for the targets that fare alike, and then what got worse.
func PrintChanges(p ui.Printer, r *Report, changes []Change, all bool) {
	rows := [][]ui.Cell{ui.Bold.Row("BASELINE", "NOW", "", "TARGETS")}
	for rest := changes; len(rest) > 0; {
		first := rest[0]
		isAlike := func(c Change) bool {
			return c.Before == first.Before && c.Now == first.Now && c.IsWorse == first.IsWorse
		}
		mark := ui.Cell{}
		if first.IsWorse {
			mark = ui.Red.Cell("worse")
		}
		rows = append(rows, []ui.Cell{{Text: string(first.Before)}, VerdictStyles[first.Now].Cell(string(first.Now)), mark, {Text: targetsOf(list.Filter(rest, isAlike))}})
		rest = list.Filter(rest, func(c Change) bool { return !isAlike(c) })
	}
	p.Table("", rows)
	p.Line("")
	worse := list.Filter(changes, func(c Change) bool { return c.IsWorse })
	if worse == nil {
		p.Cells(ui.Green.Cell("ok"), ui.Cell{Text: ": no target fares worse than in the baseline" + notJudged(r)})
		return
	}
	w := newWording(r, all)
	for _, c := range worse {
		lines := list.Map(c.Faults, func(reason verdict.Reason) string { return "  a new fault: " + string(reason) })
		if lines = append(lines, w.kernels(c.Kernels)...); len(lines) > 0 {
			p.Line("worse on " + c.Target.String() + ":")
			for _, line := range lines {
				p.Line(line)
			}
		}
	}
	names := strings.ReplaceAll(targetsOf(worse), ", ", ",")
	p.Fix(fix.Advise("for the causes and their fixes, verify it without --baseline, and with --target %s", names))
	p.Cells(ui.Red.Cell("not ok"), ui.Cell{Text: ": worse than the baseline on " + targetsOf(worse) + notJudged(r)})
}

func targetsOf(changes []Change) string {
	return strings.Join(list.Map(changes, func(c Change) string { return c.Target.String() }), ", ")
}
