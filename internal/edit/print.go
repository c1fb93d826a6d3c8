package edit

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verify"
)

// How many of a list's items a line names.
const (
	mostPaths = 3
	mostCodes = 6
)

// Print writes each file's size before and after, the refusals, and the verdicts on the results.
func Print(p ui.Printer, r *Result) {
	if len(r.Changes) == 0 {
		p.Linef("nothing to %s", r.Command)
	}
	printSizes(p, r)
	printRefusals(p, r.Changes)
	for _, n := range joinPaths(r.LeftAlone) {
		p.Linef("left alone: %s (%s)", n.Path, n.What)
	}
	for _, n := range joinPaths(r.Losses) {
		p.Labelled(ui.Yellow, "warning", "the copy of "+n.Path+" lacks "+n.What+", which you may not set there")
	}
	p.Line("")
	printConclusion(p, r)
}

// joinPaths returns one note for each thing that is noted, with a few of its paths.
func joinPaths(notes []PathNote) []PathNote {
	whats := list.Distinct(list.Map(notes, func(n PathNote) string { return n.What }))
	return list.Map(whats, func(what string) PathNote {
		var paths []string
		for _, n := range notes {
			if n.What == what {
				paths = append(paths, ui.ShortPath(n.Path))
			}
		}
		return PathNote{text.Few(paths, mostPaths), what}
	})
}

func printConclusion(p ui.Printer, r *Result) {
	targets := text.List(r.Verdicts.Targets)
	unwritten := "nothing was written to " + strings.Join(r.Unwritten, ", ")
	switch {
	case r.DryRun && r.OK:
		p.Conclusion(true, "nothing was written; the result would run on "+targets)
	case r.DryRun:
		p.Conclusion(false,
			"nothing was written, and the result would not pass for "+targets+"; `archc verify` says why")
	case r.OK == r.Verdicts.OK: // so verify's own conclusion is true of the edit
		verify.Print(p, r.Verdicts, false)
		if len(r.Unwritten) > 0 {
			p.Line(unwritten)
		}
	case len(r.Unwritten) > 0:
		p.Conclusion(false, unwritten)
	case len(r.Failures()) > 0:
		p.Conclusion(false, text.Count(len(r.Failures()), "file")+" could not be read or written")
	default:
		p.Conclusion(false, "a file is damaged")
	}
}

func printSizes(p ui.Printer, r *Result) {
	shown := slices.DeleteFunc(slices.Clone(r.Changes), Change.isTurnedDown)
	if len(shown) == 0 {
		return
	}
	rows := [][]ui.Cell{ui.Bold.Row("FILE", "BEFORE", "AFTER", "")}
	var total Change
	for _, c := range shown {
		rows = append(rows, sizesRow(c.path(), c, describe(c)))
		total.Before += c.Before
		total.After += c.After
	}
	if len(shown) > 1 && list.Every(shown, func(c Change) bool { return c.After > 0 }) {
		rows = append(rows, sizesRow("together", total, ""))
	}
	for _, c := range r.Wheels {
		rows = append(rows, sizesRow(c.path(), c, "the wheel, packed"))
	}
	p.Table("", rows)
}

func sizesRow(name string, c Change, words string) []ui.Cell {
	after := "?"
	if c.After > 0 {
		after = text.Size(c.After)
	}
	return ui.Plain.Row(ui.ShortPath(name), text.Size(c.Before), after, words)
}

// describe says what an edit did to a file's images.
func describe(c Change) string {
	var parts []string
	say := func(isTrue bool, words string) {
		if isTrue {
			parts = append(parts, words)
		}
	}
	say(len(c.Added) > 0, "added "+text.Few(text.Strings(c.Added), mostCodes))
	say(len(c.Dropped) > 0, "dropped "+text.Few(text.Strings(c.Dropped), mostCodes))
	say(c.Repacked > 0, "repacked "+text.Count(c.Repacked, "image"))
	say(!c.IsEdited, "unchanged")
	say(c.Whole > 0, "kept "+text.Count(c.Whole, "container")+" whole, for want of complete code for a target")
	say(c.Evidence > 0, "kept "+text.Count(c.Evidence, "other image")+" to show what a target lacks")
	return strings.Join(parts, "; ")
}

// printRefusals names every file, and gives each reason once.
func printRefusals(p ui.Printer, changes []Change) {
	type refused struct {
		name string
		fix.Problem
	}
	var all []refused
	for _, c := range changes {
		for _, r := range c.Refusals {
			all = append(all, refused{ui.ShortPath(c.path()), r.Problem})
		}
	}
	for _, alike := range list.Groups(all, refused.String) {
		first := alike[0]
		if len(alike) == 1 {
			p.Labelled(ui.Yellow, "refused", first.name+": "+first.Text)
		} else {
			p.Labelled(ui.Yellow, "refused", "each of "+text.Count(len(alike), "file")+": "+first.Text)
			for _, r := range alike {
				p.Line("  " + r.name)
			}
		}
		p.Fix(first.Fix)
	}
}

// PrintFailures says which files could not be read or written.
func PrintFailures(p ui.Printer, r *Result) {
	const usual = "check that you may write to the output's folder, and that it and TMPDIR have room for the file"
	for _, c := range r.Failures() {
		m := fix.Of(c.Err)
		m.Text = text.Printable(ui.ShortPath(c.path()) + " is as it was: " + m.Text)
		m.Fix = cmp.Or(m.Fix, fix.Advise(usual))
		p.Message(m.String())
	}
}

// showAssembling counts a file's new images on stderr: in one line on a terminal, and else in a line now and then.
func showAssembling(name string, total int, done func() int64) (stop func()) {
	p := ui.To(os.Stderr)
	p.Message(text.Printable(name) + ": assembling " + text.Count(total, "image"))
	start := time.Now()
	words := func() string {
		return fmt.Sprintf("archc: %d of %d assembled, %s", done(), total, time.Since(start).Round(time.Second))
	}
	if p.IsTerminal {
		return ui.Redraw(words)
	}
	var said int64
	return ui.Every(15*time.Second, func() {
		if done() > said {
			said = done()
			p.Line(words())
		}
	})
}
