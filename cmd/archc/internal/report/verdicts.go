package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/verify"
)

// How much a report shows before it counts, unless it is asked for all.
const (
	maxHealthy = 3
	maxRows    = 20
	maxNames   = 5
)

var verdictStyles = map[verify.Verdict]style{
	verify.Native: green, verify.Exempt: green, verify.JIT: yellow, verify.Unknown: yellow, verify.Partial: red, verify.Fail: red,
}

func healthy(f *survey.File) bool {
	return f.OK && !slices.ContainsFunc(f.Findings, func(x verify.Finding) bool { return x.Verdict != verify.Native && x.Reason != verify.AsShipped })
}

// Verdicts writes a table of files against targets, failures first, then the grounds and each fix once.
func (p Printer) Verdicts(r *survey.Report, all bool) {
	p.findings(r, nil, all)
	p.conclusion(r)
}

func (p Printer) findings(r *survey.Report, causes []cause, all bool) {
	var failing, notable, fine []*survey.File
	for _, f := range r.Files {
		switch {
		case !f.OK:
			failing = append(failing, f)
		case healthy(f):
			fine = append(fine, f)
		default:
			notable = append(notable, f)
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
	rows := [][]cell{cells(bold, append([]string{"FILE"}, text.Strings(r.Targets)...)...)}
	for _, f := range shown {
		rows = append(rows, verdictRow(short(f.Location.String()), f))
	}
	p.table("", append(rows, foldedRows(fine)...))
	if omitted > 0 {
		p.Line(fmt.Sprintf("and %d more; --all lists them", omitted))
	}
	p.grounds(shown, r, all)
	p.Line("")
	p.warnings(fine)
	p.causes(causes)
	for _, remedy := range fixes(r) {
		p.fix(remedy)
	}
}

// foldedRows counts healthy files, with a row for each set of verdicts.
func foldedRows(healthy []*survey.File) [][]cell {
	var rows [][]cell
	for len(healthy) > 0 {
		first := healthy[0]
		others := list.Filter(healthy, func(f *survey.File) bool { return !slices.Equal(verdictRow("", f), verdictRow("", first)) })
		rows = append(rows, verdictRow(text.Count(len(healthy)-len(others), "healthy file"), first))
		healthy = others
	}
	return rows
}

func verdictRow(name string, f *survey.File) []cell {
	row := cells(plain, name)
	for _, x := range f.Findings {
		row = append(row, cell{string(x.Verdict), verdictStyles[x.Verdict]})
	}
	return row
}

// grounds says why files are not native, once for the files that share all their reasons.
func (p Printer) grounds(shown []*survey.File, r *survey.Report, all bool) {
	var order []string
	titles := map[string][]string{}
	for _, f := range shown {
		lines := strings.Join(text.Map(groundsOf(f, r, all), text.Printable), "\n")
		title := short(f.Location.String())
		if f.Package != nil {
			title += fmt.Sprintf(" (%s)", strings.TrimSpace(f.Package.Name+" "+f.Package.Version))
		}
		if titles[lines] == nil && lines != "" {
			order = append(order, lines)
		}
		titles[lines] = append(titles[lines], title)
	}
	for _, lines := range order {
		p.Line("")
		for _, title := range titles[lines] {
			p.line(cell{title, bold})
		}
		for line := range strings.SplitSeq(lines, "\n") {
			p.Line("  " + line)
		}
	}
}

// groundsOf says why a file is not native, once for the targets that share a reason.
func groundsOf(f *survey.File, r *survey.Report, all bool) []string {
	most := maxNames
	if all {
		most = math.MaxInt
	}
	var lines []string
	for i, x := range f.Findings {
		same := func(y verify.Finding) bool { return y.Message == x.Message }
		if x.Message == "" || slices.IndexFunc(f.Findings, same) < i || x.Verdict == verify.NA && !unserved(r, x.Target) {
			continue
		}
		sharing := list.Filter(f.Findings, same)
		lines = append(lines, strings.Join(text.Map(sharing, func(y verify.Finding) string { return y.Target.String() }), ", ")+": "+x.Message)
		if x.Sources != nil {
			lines = append(lines, "  "+string(x.Verdict)+": "+text.Few(text.Map(x.Sources, short), most))
		}
		for _, kernel := range x.Kernels[:min(most, len(x.Kernels))] {
			lines = append(lines, "  kernel "+clip(kernel, all))
		}
		if len(x.Kernels) > most {
			lines = append(lines, fmt.Sprintf("  and %d more; --all lists them", len(x.Kernels)-most))
		}
	}
	for _, w := range f.Warnings {
		lines = append(lines, "warning: "+w.Message)
	}
	return lines
}

func clip(name string, whole bool) string {
	const widest = 140
	if runes := []rune(name); !whole && len(runes) > widest {
		return string(runes[:widest]) + "..."
	}
	return name
}

func unserved(r *survey.Report, t archdb.Target) bool {
	return slices.ContainsFunc(r.Unserved, func(u archdb.Target) bool { return u.String() == t.String() })
}

// warnings counts those of the files that are folded away.
func (p Printer) warnings(folded []*survey.File) {
	for _, kind := range []struct {
		reason verify.Reason
		what   string
	}{{verify.NoFallback, "no PTX fallback"}, {verify.AsShipped, "gaps that the makers chose"}, {verify.Hollow, "hollow kernels"}, {verify.Unreadable, "damaged images"}} {
		n := 0
		for _, f := range folded {
			if slices.ContainsFunc(f.Warnings, func(w verify.Warning) bool { return w.Reason == kind.reason }) {
				n++
			}
		}
		if n > 0 {
			p.line(cell{"warning: ", yellow}, cell{text: fmt.Sprintf("%s in %s; --all lists them", kind.what, text.Count(n, "healthy file"))})
		}
	}
}

// fixes lists what to do about the report's failures, each fix once.
func fixes(r *survey.Report) []fix.Fix {
	var all []fix.Fix
	seen := map[string]bool{}
	for _, f := range r.Files {
		for _, remedy := range fixesOf(f, r) {
			if !seen[remedy.String()] {
				seen[remedy.String()] = true
				all = append(all, remedy)
			}
		}
	}
	return all
}

func fixesOf(f *survey.File, r *survey.Report) []fix.Fix {
	var all []fix.Fix
	for _, x := range f.Findings {
		counts := !f.OK
		if x.Verdict == verify.NA {
			counts = !r.OK && unserved(r, x.Target)
		}
		if counts && !x.Remedy.IsZero() {
			all = append(all, x.Remedy)
		}
	}
	if !f.OK && all == nil { // it fails only by --strict
		for _, w := range f.Warnings {
			all = append(all, w.Remedy)
		}
	}
	return all
}

// oldest is the oldest driver that loads everything that can run on the i-th target.
func oldest(r *survey.Report, i int) archdb.Need {
	var need archdb.Need
	for _, f := range r.Files {
		need = need.And(f.Findings[i].Need)
	}
	return need
}

func (p Printer) conclusion(r *survey.Report) {
	failing := len(list.Filter(r.Files, func(f *survey.File) bool { return !f.OK }))
	var order []string
	byDriver := map[string][]string{}
	for i, t := range r.Targets {
		if need := oldest(r, i); need.CUDA != 0 {
			driver := t.Describe(need)
			if byDriver[driver] == nil {
				order = append(order, driver)
			}
			byDriver[driver] = append(byDriver[driver], t.Name)
		}
	}
	if order != nil {
		p.Line("oldest driver that would do: " + strings.Join(text.Map(order, func(driver string) string {
			return strings.TrimPrefix(driver, "driver ") + " for " + strings.Join(byDriver[driver], ", ")
		}), "; "))
	}
	served := list.Filter(r.Targets, func(t archdb.Target) bool { return !unserved(r, t) })
	switch {
	case r.OK:
		p.line(cell{"ok", green}, cell{text: fmt.Sprintf(": %s with device code, for %s", text.Count(len(r.Files), "file"), text.List(served))})
	case failing > 0:
		p.line(cell{"not ok", red}, cell{text: fmt.Sprintf(": %d of %s", failing, text.Count(len(r.Files), "file"))})
	default:
		p.line(cell{"not ok", red}, cell{text: ": no file is for the CPU of " + text.List(r.Unserved)})
	}
}

// RulesNeedARecord says why the policy's rules changed no verdict.
func (p Printer) RulesNeedARecord() {
	p.Warning(fix.Message{
		Text: "the policy's rules do not count here, as a file does not say which sources it came from",
		Fix:  fix.Advise("if a rule is meant to exempt this, build with `archc run --record FILE`, and give verify the same --record FILE"),
	})
}
