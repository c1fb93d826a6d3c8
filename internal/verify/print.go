package verify

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// How much a report shows before it counts, unless it is asked for all.
const (
	maxHealthy = 3
	maxRows    = 20
	maxNames   = 3
	maxFixes   = 6
)

var verdictStyles = map[verdict.Verdict]ui.Style{
	verdict.Native: ui.Green, verdict.Exempt: ui.Green,
	verdict.JIT: ui.Yellow, verdict.Unknown: ui.Yellow,
	verdict.Partial: ui.Red, verdict.Fail: ui.Red,
}

// Cell returns a verdict in its colour.
func Cell(v verdict.Verdict) ui.Cell { return verdictStyles[v].Cell(string(v)) }

func andMore(n int) string { return fmt.Sprintf("and %d more; --all lists them", n) }

// Print writes a report as text. With all, it leaves nothing out.
func Print(p ui.Printer, r Report, all bool) {
	PrintFindings(p, r, all)
	PrintConclusion(p, r)
}

// PrintFindings writes a table of packages and files against targets, failures first, then the grounds, and each cause
// and fix once.
func PrintFindings(p ui.Printer, r Report, all bool) {
	l := layOut(r, all)
	p.Table("", l.table)
	if l.omitted > 0 {
		p.Line(andMore(l.omitted))
	}
	printGrounds(p, r, l.explained, all)
	p.Line("")
	countWarnings(p, l.counted)
	printCauses(p, r)
	printFixes(p, r, all)
}

// layout is what a report shows of each entry, in any format.
type layout struct {
	table     [][]ui.Cell
	omitted   int     // entries that did not fit in the table
	explained []entry // whose grounds are given
	counted   []entry // whose warnings are only counted
}

func layOut(r Report, all bool) (l layout) {
	shown, packages, healthy := sortEntries(entriesOf(r))
	areFewAndAlone := len(shown) == 0 && len(healthy) <= maxHealthy
	if all || areFewAndAlone || len(healthy) == 1 {
		shown, healthy = append(shown, healthy...), nil
	}
	if !all && len(shown) > maxRows {
		shown, l.omitted = shown[:maxRows], len(shown)-maxRows
	}
	l.table = tableOf(r, slices.Concat(shown, packages), healthy, all)
	if all {
		shown, packages = append(shown, packages...), nil
	}
	l.explained, l.counted = shown, slices.Concat(packages, healthy)
	return l
}

// entry is a row of the table: a package, or a file that is in none or that was just built.
type entry struct {
	pkg   *Package
	files []*File
}

func entriesOf(r Report) (entries []entry) {
	for _, owned := range r.Packages() {
		if p := owned[0].Owner; !p.IsBuilt {
			entries = append(entries, entry{p, owned})
		}
	}
	for _, f := range r.Rows() {
		if f.Owner == nil || f.Owner.IsBuilt {
			entries = append(entries, entry{files: []*File{f}})
		}
	}
	return entries
}

// sortEntries parts those of which there is something to say, failures first, from the healthy packages and files.
func sortEntries(entries []entry) (notable, packages, healthy []entry) {
	var failing []entry
	for _, e := range entries {
		switch {
		case !list.Every(e.files, func(f *File) bool { return f.OK }):
			failing = append(failing, e)
		case !list.Every(e.files, e.isHealthy):
			notable = append(notable, e)
		case e.pkg != nil:
			packages = append(packages, e)
		default:
			healthy = append(healthy, e)
		}
	}
	return append(failing, notable...), packages, healthy
}

func (e entry) isHealthy(f *File) bool {
	isNative := func(x verdict.Finding) bool { return x.Verdict == verdict.Native }
	if e.pkg != nil {
		return list.Every(f.Findings, isNative) && !slices.ContainsFunc(f.Warnings, isGrave)
	}
	return list.Every(f.Findings, func(x verdict.Finding) bool { return isNative(x) || x.Reason == verdict.AsShipped })
}

func (e entry) name() string {
	switch {
	case e.pkg == nil:
		return e.files[0].shortPath()
	case e.pkg.IsPublished:
		return fmt.Sprintf("%s (%s)", e.pkg, e.pkg.Manager)
	}
	return fmt.Sprintf("%s (%s, own build)", e.pkg, e.pkg.Manager)
}

func (f *File) shortPath() string { return ui.ShortPath(f.Location.String()) }

// verdictsOf returns the verdict on some files together, for each target.
func verdictsOf(all []*File) (verdicts []verdict.Verdict) {
	for i := range all[0].Findings {
		verdicts = append(verdicts, VerdictOf(all, i))
	}
	return verdicts
}

// tableOf gives a row to each entry that is shown, and one to all the counted entries that fare alike.
func tableOf(r Report, shown, counted []entry, all bool) [][]ui.Cell {
	title := "FILE"
	if slices.ContainsFunc(shown, func(e entry) bool { return e.pkg != nil }) {
		title = "PACKAGE"
	}
	rows := [][]ui.Cell{ui.Bold.Row(append([]string{title}, text.Strings(r.Targets)...)...)}
	showsCPUs := r.showsCPUs()
	if showsCPUs {
		rows[0] = slices.Insert(rows[0], 1, ui.Bold.Cell("CPU"))
	}
	cpus := func(files []*File) string { return strings.Join(list.Map(cpusOf(files), archdb.CPU.String), ", ") }
	add := func(name string, files ...*File) {
		row := ui.Plain.Row(name)
		if showsCPUs {
			row = append(row, ui.Plain.Cell(cpus(files)))
		}
		rows = append(rows, append(row, list.Map(verdictsOf(files), Cell)...))
	}
	for _, e := range shown {
		add(e.name(), e.files...)
		if all && e.pkg != nil {
			for _, f := range e.files {
				add("  "+f.shortPath(), f)
			}
		}
	}
	kind := func(e entry) string { return fmt.Sprint(cpus(e.files), verdictsOf(e.files)) }
	for _, alike := range list.Groups(counted, kind) {
		add(text.Count(len(alike), "healthy file"), alike[0].files...)
	}
	return rows
}

// countWarnings counts those of the files whose grounds are not shown.
func countWarnings(p ui.Printer, healthy []entry) {
	for _, kind := range []named{
		{verdict.NoFallback, "no PTX fallback"},
		{verdict.AsShipped, "gaps that the makers chose"},
		{verdict.Hollow, "hollow kernels"},
		{verdict.Unreadable, "damaged images"},
	} {
		n := 0
		for _, e := range healthy {
			n += e.countWarned(kind.reason)
		}
		if n > 0 {
			p.Labelled(ui.Yellow, "warning", kind.words+" in "+text.Count(n, "healthy file")+"; --all lists them")
		}
	}
}

// named is a reason, with what a summary calls it.
type named struct {
	reason verdict.Reason
	words  string
}

// countWarned counts the entry's files that have a warning for a reason.
func (e entry) countWarned(reason verdict.Reason) int {
	return list.Count(e.files, func(f *File) bool {
		return slices.ContainsFunc(f.Warnings, func(w verdict.Warning) bool { return w.Reason == reason })
	})
}
