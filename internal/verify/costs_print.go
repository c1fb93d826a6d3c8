package verify

import (
	"fmt"
	"slices"
	"strconv"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
)

var costsHead = ui.Bold.Row("ARCH", "BYTES", "REGISTERS", "STACK", "SHARED", "KERNEL")

// printCosts writes a row for each kernel or template and each architecture. With all, each instance has rows too.
func printCosts(p ui.Printer, costs []KernelCost, all bool) {
	rows, kernels := [][]ui.Cell{costsHead}, 0
	add := func(c KernelCost, name string) {
		for _, u := range c.Usages {
			cells := slices.Concat([]string{u.Arch.String(), text.Size(u.Bytes)}, u.figures(), []string{name})
			rows = append(rows, ui.Plain.Row(cells...))
		}
	}
	for _, c := range costs {
		kernels += len(c.Instances)
		if len(c.Instances) == 1 {
			add(c, ui.Clip(c.Instances[0].Name, all))
			continue
		}
		add(c, fmt.Sprintf("%s (%d instances)", ui.Clip(c.Name, all), len(c.Instances)))
		for _, instance := range c.Instances {
			if all {
				add(instance, "  "+instance.Name)
			}
		}
	}
	p.Linef("  %s, the largest first", text.Count(kernels, "kernel"))
	if kernels > 0 {
		p.Table("    ", rows)
	}
	if kernels > len(costs) && !all {
		p.Line("  a template has the sum of its instances' bytes, and the most of the rest; --all lists each instance")
	}
}

// figures writes the registers, the stack and the shared memory. The driver chooses those of PTX.
func (u Usage) figures() []string {
	if u.Arch.Kind == archdb.PTX {
		return []string{"-", "-", "-"}
	}
	stack := strconv.FormatInt(u.Stack, 10)
	if u.Stack == fatbin.UnknownStack {
		stack = "unknown"
	}
	return []string{strconv.FormatInt(u.Registers, 10), stack, strconv.FormatInt(u.Shared, 10)}
}

// printGrowth writes the bytes of all kernels for each architecture, and then the kernels that take more than they did.
func printGrowth(p ui.Printer, g Growth, all bool) {
	const mostShown = 40
	totals := [][]ui.Cell{ui.Bold.Row("ARCH", "BASELINE", "NOW", "CHANGE")}
	for _, c := range g.Totals {
		totals = append(totals,
			ui.Plain.Row(c.Now.Arch.String(), text.Size(c.Before.Bytes), text.Size(c.Now.Bytes), signed(c.moreBytes())))
	}
	p.Table("", totals)
	p.Line("")
	shown := g.Grown
	if all {
		shown = slices.Concat(g.Grown, g.Shrunk)
	} else if len(shown) > mostShown { // a new spill matters however few bytes it adds
		shown = slices.Concat(shown[:mostShown], list.Filter(shown[mostShown:], UsageChange.spillsMore))
	}
	if len(shown) > 0 {
		rows := [][]ui.Cell{costsHead}
		for _, c := range shown {
			rows = append(rows, c.row(all))
		}
		p.Table("", rows)
	}
	if len(shown) < len(g.Grown) {
		p.Line(andMore(len(g.Grown) - len(shown)))
	}
	p.Linef("%s grew, and %d shrank or went", text.Count(namesIn(g.Grown), "kernel"), namesIn(g.Shrunk))
}

func (c UsageChange) spillsMore() bool {
	return c.Before.Bytes > 0 && uint32(c.Now.Stack) > uint32(c.Before.Stack)
}

func namesIn(changes []UsageChange) int {
	names := map[string]bool{}
	for _, c := range changes {
		names[c.Name] = true
	}
	return len(names)
}

func (c UsageChange) row(all bool) []ui.Cell {
	name, figures, were := ui.Clip(c.Name, all), c.Now.figures(), c.Before.figures()
	switch {
	case c.Before.Bytes == 0:
		name, were = name+" (new)", figures
	case c.Now.Bytes == 0:
		name, figures = name+" (gone)", were
	}
	row := ui.Plain.Row(c.Now.Arch.String(), signed(c.moreBytes()))
	for i, figure := range figures {
		if figure == were[i] {
			row = append(row, ui.Plain.Cell(figure))
		} else {
			row = append(row, ui.Yellow.Cell(were[i]+" -> "+figure))
		}
	}
	return append(row, ui.Plain.Cell(name))
}

func signed(bytes int64) string {
	if bytes < 0 {
		return "-" + text.Size(-bytes)
	}
	return "+" + text.Size(bytes)
}
