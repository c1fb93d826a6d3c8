package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/cmd/archc/internal/survey"
)

// Inventory is the answer of `archc inspect`.
type Inventory struct {
	Schema int `json:"schema"`
	survey.Inventory
}

// Inventory draws each file's size for each architecture, and lists its kernels: all of them, or a few.
func (p Printer) Inventory(inv Inventory, targets []archdb.Target, all bool) {
	for i, f := range inv.Files {
		if i > 0 {
			p.Line("")
		}
		p.line(cell{f.Path, bold})
		if f.Error != "" {
			p.line(cell{"  cannot be read whole: ", red}, cell{text: f.Error})
		}
		if len(f.Containers) > 0 {
			p.fileInventory(f, targets, all)
		} else if f.Error == "" {
			p.Line("  no device code")
		}
	}
	if len(inv.Files) == 0 {
		p.Line("no device code")
	}
}

func (p Printer) fileInventory(f survey.FileInventory, targets []archdb.Target, all bool) {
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
		p.Line(fmt.Sprintf("  edited by `archc %s` for %s: %s", edit.Command, strings.Join(edit.Targets, ", "), cmp.Or(wordImages(edit.Dropped, edit.Added), "repacked")))
	}
	largest := slices.Max(append(slices.Collect(maps.Values(f.Sizes)), 1))
	var rows [][]cell
	for _, code := range slices.SortedFunc(maps.Keys(f.Sizes), archdb.Code.Compare) {
		name := code.String()
		if code.Kind == "" {
			name = "other" + name
		}
		bar := strings.Repeat("█", max(1, int(f.Sizes[code]*barWidth/largest)))
		rows = append(rows, cells(plain, name, fmt.Sprintf("%9s", text.Size(f.Sizes[code])), bar))
	}
	p.table("  ", rows)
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
		p.Line("    " + clip(kernel, all))
	}
}
