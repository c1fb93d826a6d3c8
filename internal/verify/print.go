package verify

import (
	"fmt"
	"slices"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// How much a report shows before it counts, unless it is asked for all.
const (
	maxHealthy = 3
	maxRows    = 20
	MaxNames   = 3
	maxFixes   = 6
)

var VerdictStyles = map[verdict.Verdict]ui.Style{
	verdict.Native: ui.Green, verdict.Exempt: ui.Green, verdict.JIT: ui.Yellow, verdict.Unknown: ui.Yellow, verdict.Partial: ui.Red, verdict.Fail: ui.Red,
}

// entry is a row of the table: a package, or a file that is in none or that was just built.
type entry struct {
	pkg   *Package
	files []*File
}

func entriesOf(r *Report) []entry {
	var entries []entry
	for _, p := range r.Packages {
		if !p.IsBuilt {
			entries = append(entries, entry{p, list.Filter(r.Files, func(f *File) bool { return f.Owner == p })})
		}
	}
	for _, f := range r.Files {
		if f.Owner == nil || f.Owner.IsBuilt {
			entries = append(entries, entry{files: []*File{f}})
		}
	}
	return entries
}

func (e entry) isOK() bool { return list.Every(e.files, func(f *File) bool { return f.OK }) }

func (e entry) isHealthy() bool {
	isFine := func(x verdict.Finding) bool {
		return x.Verdict == verdict.Native || e.pkg == nil && x.Reason == verdict.AsShipped
	}
	return list.Every(e.files, func(f *File) bool {
		return f.OK && list.Every(f.Findings, isFine) && !slices.ContainsFunc(f.Warnings, func(w verdict.Warning) bool { return e.pkg != nil && isGrave(w) })
	})
}

func (e entry) name() string {
	switch {
	case e.pkg == nil:
		return ui.ShortPath(e.files[0].Location.String())
	case e.pkg.IsPublished:
		return fmt.Sprintf("%s (%s)", e.pkg, e.pkg.Manager)
	}
	return fmt.Sprintf("%s (%s, own build)", e.pkg, e.pkg.Manager)
}

func (e entry) row(name string) []ui.Cell {
	row := ui.Plain.Row(name)
	for i, x := range e.files[0].Findings {
		v := x.Verdict
		if e.pkg != nil {
			v = e.pkg.Verdict(i)
		}
		row = append(row, VerdictStyles[v].Cell(string(v)))
	}
	return row
}

// PrintVerdicts writes a table of packages and files against targets, failures first, then the grounds and each fix once.
func PrintVerdicts(p ui.Printer, r *Report, all bool) {
	PrintFindings(p, r, nil, all)
	PrintConclusion(p, r)
}

func PrintFindings(p ui.Printer, r *Report, causes []Cause, all bool) {
	var failing, notable, packages, fine []entry
	for _, e := range entriesOf(r) {
		switch {
		case !e.isOK():
			failing = append(failing, e)
		case !e.isHealthy():
			notable = append(notable, e)
		case e.pkg != nil:
			packages = append(packages, e)
		default:
			fine = append(fine, e)
		}
	}
	shown := slices.Concat(failing, notable)
	if all || len(fine) == 1 || len(shown) == 0 && len(fine) <= maxHealthy {
		shown, fine = append(shown, fine...), nil
	}
	omitted := 0
	if !all && len(shown) > maxRows {
		shown, omitted = shown[:maxRows], len(shown)-maxRows
	}
	printVerdictTable(p, r, slices.Concat(shown, packages), fine, all)
	if omitted > 0 {
		p.Line(fmt.Sprintf("and %d more; --all lists them", omitted))
	}
	if all {
		shown, packages = append(shown, packages...), nil
	}
	printGrounds(p, shown, r, all)
	p.Line("")
	printWarnings(p, slices.Concat(packages, fine))
	printCauses(p, causes)
	printFixes(p, fixes(r), all)
}

func printVerdictTable(p ui.Printer, r *Report, shown, folded []entry, all bool) {
	title := "FILE"
	if slices.ContainsFunc(shown, func(e entry) bool { return e.pkg != nil }) {
		title = "PACKAGE"
	}
	rows := [][]ui.Cell{ui.Bold.Row(append([]string{title}, text.Strings(r.Targets)...)...)}
	for _, e := range shown {
		rows = append(rows, e.row(e.name()))
		for _, f := range e.files {
			if file := (entry{files: []*File{f}}); all && e.pkg != nil {
				rows = append(rows, file.row("  "+file.name()))
			}
		}
	}
	for len(folded) > 0 { // a row for each set of verdicts
		first := folded[0]
		others := list.Filter(folded, func(e entry) bool { return !slices.Equal(e.row(""), first.row("")) })
		rows = append(rows, first.row(text.Count(len(folded)-len(others), "healthy file")))
		folded = others
	}
	p.Table("", rows)
}

// printWarnings counts those of the files whose grounds are not shown.
func printWarnings(p ui.Printer, healthy []entry) {
	for _, kind := range []struct {
		reason verdict.Reason
		what   string
	}{
		{verdict.NoFallback, "no PTX fallback"}, {verdict.AsShipped, "gaps that the makers chose"}, {verdict.Hollow, "hollow kernels"}, {verdict.Unreadable, "damaged images"},
	} {
		n := 0
		for _, e := range healthy {
			n += len(withWarning(e.files, kind.reason))
		}
		if n > 0 {
			p.Cells(ui.Yellow.Cell("warning: "), ui.Cell{Text: fmt.Sprintf("%s in %s; --all lists them", kind.what, text.Count(n, "healthy file"))})
		}
	}
}

func withWarning(all []*File, reason verdict.Reason) []*File {
	return list.Filter(all, func(f *File) bool {
		return slices.ContainsFunc(f.Warnings, func(w verdict.Warning) bool { return w.Reason == reason })
	})
}

// PrintIdleRules says so if the policy has rules for prebuilt code, and none of them accepted anything.
func PrintIdleRules(p ui.Printer, r *Report, rules policy.Rules) {
	isAccepted := func(x verdict.Finding) bool {
		return slices.ContainsFunc(x.Gaps, func(g verdict.Gap) bool { return g.Reason == verdict.ByRule })
	}
	if len(rules) == len(rules.ForSources()) || slices.ContainsFunc(r.Files, func(f *File) bool { return slices.ContainsFunc(f.Findings, isAccepted) }) {
		return
	}
	p.Warning(fix.Message{
		Text: "no rule with package or kernels accepts any of these gaps",
		Fix:  fix.Advise("check its names; the rules have to name every kernel of a container, and --all lists those"),
	})
}

// PrintRulesNeedARecord says why the policy's rules changed no verdict.
func PrintRulesNeedARecord(p ui.Printer) {
	p.Warning(fix.Message{
		Text: "the policy's rules do not count here, as a file does not say which sources it came from",
		Fix:  fix.Advise("if a rule is meant to exempt this, build with `archc run --record FILE`, and give verify the same --record FILE; or name the code by package or kernels"),
	})
}

// Cause is the reason why some files fail.
type Cause struct {
	words string
	paths []string
}

func WithCause(causes []Cause, words, path string) []Cause {
	i := slices.IndexFunc(causes, func(c Cause) bool { return c.words == words })
	if i < 0 {
		return append(causes, Cause{words, []string{path}})
	}
	causes[i].paths = list.Distinct(append(causes[i].paths, path))
	return causes
}

func printCauses(p ui.Printer, causes []Cause) {
	for _, c := range causes {
		label := "cause: "
		if len(causes) > 1 {
			label = "cause for " + text.Few(c.paths, 3) + ": "
		}
		p.Cells(ui.Bold.Cell(label), ui.Cell{Text: c.words})
	}
}
