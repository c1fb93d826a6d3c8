package verify

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
)

// PrintListing draws each file's size for each architecture, and lists its kernels: all of them, or a few. Of a
// listing with a baseline it writes only what changed.
func PrintListing(p ui.Printer, l Listing, targets []archdb.Target, all bool) {
	if l.Growth != nil {
		printGrowth(p, *l.Growth, all)
		return
	}
	for i, f := range l.Files {
		if i > 0 {
			p.Line("")
		}
		p.Cells(ui.Bold.Cell(f.Path))
		if f.Error != "" {
			p.Labelled(ui.Red, "  cannot be read whole", f.Error)
		}
		if len(f.Containers) > 0 {
			f.printFacts(p)
			f.printSizes(p, targets)
			f.printKernels(p, all)
		} else if f.Error == "" {
			p.Line("  no device code")
		}
	}
	if len(l.Files) == 0 {
		p.Line("no device code")
	}
}

func (f ListedFile) printFacts(p ui.Printer) {
	containers := text.Count(len(f.Containers), "container")
	if n := list.Count(f.Containers, func(c ListedContainer) bool { return !c.HoldsCode }); n > 0 {
		containers += fmt.Sprintf(" (%d without code)", n)
	}
	facts := []string{strings.TrimSpace(string(f.Host) + " " + string(f.Format)), containers, text.Size(f.Size)}
	if len(f.Toolkits) > 0 {
		facts = append(facts, "built with CUDA "+strings.Join(text.Strings(f.Toolkits), " and "))
	}
	p.Line("  " + strings.Join(facts, ", "))
	for _, edit := range f.Edits {
		p.Linef("  edited by `archc %s` for %s: %s", edit.Command, strings.Join(edit.Targets, ", "), wordEdit(edit))
	}
}

// wordEdit does not name what was dropped, so that a search of the output for an architecture finds only what the file
// holds.
func wordEdit(edit fatbin.Edit) string {
	const mostNamed = 6
	switch {
	case len(edit.Dropped) > 0:
		return "dropped " + text.Count(len(edit.Dropped), "kind") + " of image, which --json names"
	case len(edit.Added) > 0:
		return "added " + text.Few(text.Strings(edit.Added), mostNamed)
	}
	return "repacked"
}

func (f ListedFile) printSizes(p ui.Printer, targets []archdb.Target) {
	const barWidth = 30
	largest := slices.Max(append(slices.Collect(maps.Values(f.sizes)), 1))
	var rows [][]ui.Cell
	for _, code := range slices.SortedFunc(maps.Keys(f.sizes), archdb.Code.Compare) {
		name := code.String()
		if code.Kind == "" {
			name = "other" + name
		}
		bar := strings.Repeat("█", max(1, int(f.sizes[code]*barWidth/largest)))
		rows = append(rows, ui.Plain.Row(name, fmt.Sprintf("%9s", text.Size(f.sizes[code])), bar))
	}
	p.Table("  ", rows)
	switch saves := f.PruneSaves; {
	case saves == nil:
		p.Line("  name targets with --target to see what dropping the other images would save")
	case f.canSlim:
		p.Linef("  `archc slim` would save %s (%d%% of the file) for %s",
			text.Size(*saves), *saves*100/max(1, f.fileSize), text.List(targets))
	default:
		p.Linef("  prune would save %s (%d%%) for %s", text.Size(*saves), *saves*100/max(1, f.Size), text.List(targets))
	}
}

func (f ListedFile) printKernels(p ui.Printer, all bool) {
	const mostShown = 20
	if f.hasCosts {
		printCosts(p, f.Costs, all)
		return
	}
	if !f.hasKernelNames {
		p.Line("  --kernels lists its kernels")
		return
	}
	var kernels []string
	for _, c := range f.Containers {
		kernels = append(kernels, c.Kernels...)
	}
	kernels = list.Distinct(kernels)
	p.Line("  " + text.Count(len(kernels), "kernel"))
	for i, kernel := range kernels {
		if !all && i == mostShown {
			p.Linef("    and %d more; --kernels lists them", len(kernels)-i)
			return
		}
		p.Line("    " + ui.Clip(kernel, all))
	}
}
