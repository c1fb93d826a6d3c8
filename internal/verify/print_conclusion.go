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

// oldest is the oldest driver that loads everything that can run on the i-th target.
func oldest(r *Report, i int) archdb.Need {
	var need archdb.Need
	for _, f := range r.Files {
		need = need.And(f.Findings[i].Need)
	}
	return need
}

func printOldestDrivers(p ui.Printer, r *Report) {
	var order []string
	byDriver := map[string][]string{}
	for i, t := range r.Targets {
		if need := oldest(r, i); need.CUDA != 0 {
			driver := t.Describe(need)
			if byDriver[driver] == nil {
				order = append(order, driver)
			}
			if !slices.Contains(byDriver[driver], t.Name) {
				byDriver[driver] = append(byDriver[driver], t.Name)
			}
		}
	}
	if order != nil {
		p.Line("oldest driver that would do: " + strings.Join(list.Map(order, func(driver string) string {
			return strings.TrimPrefix(driver, "driver ") + " for " + strings.Join(byDriver[driver], ", ")
		}), "; "))
	}
}

func PrintConclusion(p ui.Printer, r *Report) {
	printOldestDrivers(p, r)
	files := list.Filter(r.Files, func(f *File) bool { return !f.IsStandIn })
	failing := list.Filter(files, func(f *File) bool { return !f.OK })
	label := ui.Red.Cell("not ok")
	var words string
	switch standIn, hasOne := list.Find(r.Files, func(f *File) bool { return f.IsStandIn && !f.OK }); {
	case r.OK:
		served := list.Filter(r.Targets, func(t archdb.Target) bool { return !r.IsUnserved(t) })
		label, words = ui.Green.Cell("ok"), fmt.Sprintf("%s with device code, for %s", text.Count(len(files), "file"), text.List(served))
		if n := len(list.Filter(files, isExemptSomewhere)); n > 0 {
			words += fmt.Sprintf("; %d with exempt parts", n)
		}
	case failing != nil:
		words = fmt.Sprintf("%d of %s", len(failing), text.Count(len(files), "file"))
	case hasOne:
		words = ui.ShortPath(standIn.Location.String())
	default:
		words = "no file is for the CPU of " + text.List(r.Unserved)
	}
	p.Cells(label, ui.Cell{Text: ": " + words + notJudged(r)})
}

func isExemptSomewhere(f *File) bool {
	return slices.ContainsFunc(f.Findings, func(x verdict.Finding) bool {
		return slices.ContainsFunc(x.Gaps, func(g verdict.Gap) bool { return g.Verdict == verdict.Exempt })
	})
}

// notJudged ends the last line, if there is anything to count.
func notJudged(r *Report) string {
	u := unjudgedOf(r)
	var counts []string
	for _, kind := range []struct {
		count       int
		noun, which string
	}{
		{len(u.AtRunTime), "file", "whose kernels are compiled at run time"},
		{u.Unreadable, "file", "that could not be read"},
		{u.OtherHost, "file", "for another CPU"},
		{u.Ignored, "path", "ignored"},
		{u.Unsaved, "image", "saved without layers"},
	} {
		if kind.count > 0 {
			counts = append(counts, text.Count(kind.count, kind.noun)+" "+kind.which)
		}
	}
	if counts == nil {
		return ""
	}
	return "; not judged: " + strings.Join(counts, ", ")
}
