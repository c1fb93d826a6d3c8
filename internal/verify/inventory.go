package verify

import (
	"cmp"
	"path"
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/scan"
	"archc/internal/verdict"
)

// Inventory is what some paths hold.
type Inventory struct {
	Files    []FileInventory `json:"files"`
	HostOnly int             `json:"host_only"`
}

// IsWhole reports whether every file could be read.
func (inv Inventory) IsWhole() bool {
	return list.Every(inv.Files, func(f FileInventory) bool { return f.Error == "" })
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
	Edits      []fatbin.Edit        `json:"edits,omitempty"`
	Containers []ContainerInventory `json:"containers"`

	Sizes         map[archdb.Code]int64 `json:"-"` // of the images in containers with code
	CanSlim       bool                  `json:"-"`
	KernelsListed bool                  `json:"-"`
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

// Inspect lists the files with device code, and any file that is an argument itself.
func Inspect(req Request, allKernels bool) Inventory {
	inventory := Inventory{Files: []FileInventory{}}
	var mu sync.Mutex
	scanner := &scan.Scanner{Depth: req.depth(), Visit: func(it scan.Item) {
		f := inventoryOf(it, req.Policy.Targets, allKernels)
		isNamed := slices.ContainsFunc(req.Arguments, func(a Argument) bool { return slices.Equal(a.Paths, []string{it.Path}) })
		mu.Lock()
		defer mu.Unlock()
		if len(f.Containers) == 0 && f.Error == "" && !isNamed {
			inventory.HostOnly++
		} else {
			inventory.Files = append(inventory.Files, f)
		}
	}}
	if req.Progress != nil {
		defer req.Progress(scanner)()
	}
	for _, arg := range req.Arguments {
		scanner.Scan(arg.Paths...)
	}
	slices.SortStableFunc(inventory.Files, func(a, b FileInventory) int { return cmp.Compare(a.Path, b.Path) })
	return inventory
}

// inventoryOf reads an item while it is open.
func inventoryOf(it scan.Item, targets []archdb.Target, allKernels bool) FileInventory {
	f := FileInventory{Path: it.Path, Containers: []ContainerInventory{}, Sizes: map[archdb.Code]int64{}}
	if it.Err != nil {
		f.Error = it.Err.Error()
		return f
	}
	f.Format, f.Host, f.Edits = it.File.Format, it.File.Host, it.File.Edits
	at := it.Location()
	f.CanSlim = (at.Members == nil || IsInWheel(at)) && patch.Input{Name: path.Base(at.Name()), File: it.File}.IsEditable()
	if it.File.Damage != nil {
		f.Error = it.File.Damage.Error()
	}
	for _, c := range it.File.Containers {
		f.Size += c.Size
	}
	f.KernelsListed = allKernels || f.Size <= maxUnasked
	var saves int64
	for _, c := range it.File.Containers {
		entry := containerInventory(c, f.KernelsListed)
		if entry.HoldsCode {
			for _, img := range c.Images {
				f.Sizes[img.Code] += img.Size
			}
			for _, img := range verdict.Unneeded(c, targets) {
				saves += img.Size
			}
		}
		if entry.Toolkit != 0 {
			f.Toolkits = append(f.Toolkits, entry.Toolkit)
		}
		f.Containers = append(f.Containers, entry)
		c.Forget()
	}
	f.Toolkits = list.Distinct(f.Toolkits)
	if len(targets) > 0 {
		f.PruneSaves = &saves
	}
	return f
}

func containerInventory(c *fatbin.Container, withKernels bool) ContainerInventory {
	entry := ContainerInventory{
		Section: c.Section, Offset: c.Offset, Size: c.Size, Toolkit: c.Toolkit(), Source: c.Source(),
		Relocatable: c.Relocatable, DeviceLinked: c.DeviceLinked, HoldsCode: c.HoldsCode(), Images: []ImageInventory{},
	}
	for _, img := range c.Images {
		image := ImageInventory{Name: img.Name(), Size: img.Size, RawSize: img.RawSize, Compression: img.Compression}
		if img.Kind == archdb.PTX {
			image.ISA = img.ISA.String()
		}
		entry.Images = append(entry.Images, image)
	}
	if withKernels {
		entry.Kernels = list.Map(c.Kernels(), fatbin.Demangle)
	}
	return entry
}
