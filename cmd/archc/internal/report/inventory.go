package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/text"
	"archc/compiler/fatbin"
	"archc/compiler/verify"
	"archc/plugins/scan"
)

// Inventory is the answer of `archc inspect`.
type Inventory struct {
	Schema   int             `json:"schema"`
	Files    []FileInventory `json:"files"`
	HostOnly int             `json:"host_only"`
}

// FileInventory is what one file holds.
type FileInventory struct {
	Path       string               `json:"path"`
	Format     fatbin.Format        `json:"format,omitempty"`
	Host       archdb.CPU           `json:"host,omitempty"`
	Toolkits   []archdb.CUDA        `json:"toolkits,omitempty"`
	Size       int64                `json:"size"`
	PruneSaves *int64               `json:"prune_saves,omitempty"`
	Error      string               `json:"error,omitempty"`
	Containers []ContainerInventory `json:"containers"`

	sizes map[archdb.Code]int64
}

// ContainerInventory is one container.
type ContainerInventory struct {
	Section      string           `json:"section,omitempty"`
	Offset       int64            `json:"offset"`
	Size         int64            `json:"size"`
	Toolkit      archdb.CUDA      `json:"toolkit,omitempty"`
	Source       string           `json:"source,omitempty"`
	Relocatable  bool             `json:"relocatable,omitempty"`
	DeviceLinked bool             `json:"device_linked,omitempty"`
	HoldsCode    bool             `json:"holds_code"`
	Images       []ImageInventory `json:"images"`
	Kernels      []string         `json:"kernels,omitempty"`
}

// ImageInventory is one image.
type ImageInventory struct {
	Name        string             `json:"name"`
	Size        int64              `json:"size"`
	RawSize     int64              `json:"raw_size"`
	Compression fatbin.Compression `json:"compression,omitempty"`
	ISA         string             `json:"ptx_version,omitempty"`
}

// maxUnasked is the most device code in a file whose kernels are listed without being asked for.
const maxUnasked = 64 << 20

// InventoryOf reads an item while it is open.
func InventoryOf(it scan.Item, targets []archdb.Target, kernels bool) FileInventory {
	f := FileInventory{Path: it.Path, Containers: []ContainerInventory{}, sizes: map[archdb.Code]int64{}}
	if it.Err != nil {
		f.Error = it.Err.Error()
		return f
	}
	if f.Format, f.Host = it.File.Format, it.File.Host; it.File.Damage != nil {
		f.Error = it.File.Damage.Error()
	}
	for _, c := range it.File.Containers {
		f.Size += c.Size
	}
	var saves int64
	for _, c := range it.File.Containers {
		entry := ContainerInventory{c.Section, c.Offset, c.Size, c.Toolkit(), c.Source(), c.Relocatable, c.DeviceLinked, c.HoldsCode(), []ImageInventory{}, nil}
		for _, img := range c.Images {
			image := ImageInventory{Name: img.Name(), Size: img.Size, RawSize: img.RawSize, Compression: img.Compression}
			if img.Kind == archdb.PTX {
				image.ISA = img.ISA.String()
			}
			if entry.Images = append(entry.Images, image); entry.HoldsCode {
				f.sizes[img.Code] += img.Size
			}
		}
		if kernels || f.Size <= maxUnasked {
			entry.Kernels = text.Map(c.Kernels(), fatbin.Demangle)
		}
		if entry.HoldsCode {
			for _, img := range verify.Unneeded(c, targets) {
				saves += img.Size
			}
		}
		if entry.Toolkit != 0 && !slices.Contains(f.Toolkits, entry.Toolkit) {
			f.Toolkits = append(f.Toolkits, entry.Toolkit)
		}
		f.Containers = append(f.Containers, entry)
		c.Forget()
	}
	if slices.Sort(f.Toolkits); len(targets) > 0 {
		f.PruneSaves = &saves
	}
	return f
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

func (p Printer) fileInventory(f FileInventory, targets []archdb.Target, all bool) {
	const barWidth, maxKernels = 30, 20
	facts := []string{strings.TrimSpace(string(f.Host) + " " + string(f.Format)), text.Count(len(f.Containers), "container"), text.Size(f.Size)}
	var kernels []string
	stubs := 0
	for _, c := range f.Containers {
		if kernels = append(kernels, c.Kernels...); !c.HoldsCode {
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
	largest := slices.Max(append(slices.Collect(maps.Values(f.sizes)), 1))
	var rows [][]cell
	for _, code := range slices.SortedFunc(maps.Keys(f.sizes), archdb.Code.Compare) {
		name := code.String()
		if code.Kind == "" {
			name = "other" + name
		}
		bar := strings.Repeat("█", max(1, int(f.sizes[code]*barWidth/largest)))
		rows = append(rows, cells(plain, name, fmt.Sprintf("%9s", text.Size(f.sizes[code])), bar))
	}
	p.table("  ", rows)
	if f.PruneSaves == nil {
		p.Line("  name targets with --target to see what prune would save")
	} else {
		p.Line(fmt.Sprintf("  prune would save %s (%d%%) for %s", text.Size(*f.PruneSaves), *f.PruneSaves*100/max(1, f.Size), text.List(targets)))
	}
	slices.Sort(kernels)
	if kernels = slices.Compact(kernels); !all && f.Size > maxUnasked {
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
