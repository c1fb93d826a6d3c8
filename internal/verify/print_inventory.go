package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
)

// InventoryJSON is the answer of `archc inspect`.
type InventoryJSON struct {
	Schema int `json:"schema"`
	Inventory
}

// PrintInventory draws each file's size for each architecture, and lists its kernels: all of them, or a few.
func PrintInventory(p ui.Printer, inv InventoryJSON, targets []archdb.Target, all bool) {
	for i, f := range inv.Files {
		if i > 0 {
			p.Line("")
		}
		p.Cells(ui.Bold.Cell(f.Path))
		if f.Error != "" {
			p.Cells(ui.Red.Cell("  cannot be read whole: "), ui.Cell{Text: f.Error})
		}
		if len(f.Containers) > 0 {
			printFileInventory(p, f, targets, all)
		} else if f.Error == "" {
			p.Line("  no device code")
		}
	}
	if len(inv.Files) == 0 {
		p.Line("no device code")
	}
}

func printFileInventory(p ui.Printer, f FileInventory, targets []archdb.Target, all bool) {
	const barWidth, maxKernels = 30, 20
	facts := []string{strings.TrimSpace(string(f.Host) + " " + string(f.Format)), text.Count(len(f.Containers), "container"), text.Size(f.Size)}
	var kernels []string
	stubs := 0
	for _, c := range f.Containers {
		kernels = append(kernels, c.Kernels...)
		if !c.HoldsCode {
			stubs++
		}
	}
	if stubs > 0 {
		facts[1] += fmt.Sprintf(" (%d without code)", stubs)
	}
	if f.Toolkits != nil {
		facts = append(facts, "built with CUDA "+strings.Join(text.Strings(f.Toolkits), " and "))
	}
	p.Line("  " + strings.Join(facts, ", "))
	for _, edit := range f.Edits {
		p.Line(fmt.Sprintf("  edited by `archc %s` for %s: %s", edit.Command, strings.Join(edit.Targets, ", "), cmp.Or(WordImages(edit.Dropped, edit.Added), "repacked")))
	}
	largest := slices.Max(append(slices.Collect(maps.Values(f.Sizes)), 1))
	var rows [][]ui.Cell
	for _, code := range slices.SortedFunc(maps.Keys(f.Sizes), archdb.Code.Compare) {
		name := code.String()
		if code.Kind == "" {
			name = "other" + name
		}
		bar := strings.Repeat("█", max(1, int(f.Sizes[code]*barWidth/largest)))
		rows = append(rows, ui.Plain.Row(name, fmt.Sprintf("%9s", text.Size(f.Sizes[code])), bar))
	}
	p.Table("  ", rows)
	if f.PruneSaves == nil {
		p.Line("  name targets with --target to see what prune would save")
	} else {
		p.Line(fmt.Sprintf("  prune would save %s (%d%%) for %s", text.Size(*f.PruneSaves), *f.PruneSaves*100/max(1, f.Size), text.List(targets)))
	}
	if f.CanSlim && (f.PruneSaves == nil || *f.PruneSaves > 0) {
		p.Line("  `archc slim` drops what your targets do not need, without a rebuild")
	}
	kernels = list.Distinct(kernels)
	if !f.KernelsListed {
		p.Line("  --kernels lists its kernels")
		return
	}
	p.Line("  " + text.Count(len(kernels), "kernel"))
	for i, kernel := range kernels {
		if !all && i == maxKernels {
			p.Line(fmt.Sprintf("    and %d more; --kernels lists them", len(kernels)-i))
			break
		}
		p.Line("    " + ui.Clip(kernel, all))
	}
}

const MostImagesNamed = 6

// WordImages sums up an edit for `archc inspect`. It does not name what was dropped, so that a search of that output
// for an architecture finds only what the file holds.
func WordImages(dropped, added []archdb.Code) string {
	switch {
	case dropped != nil:
		return "dropped " + text.Count(len(dropped), "kind") + " of image, which --json names"
	case added != nil:
		return "added " + text.Few(text.Strings(added), MostImagesNamed)
	}
	return ""
}
