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
	"archc/internal/remedy"
	"archc/internal/scan"
	"archc/internal/ui"
)

// Listing is what some paths hold, and the JSON of `archc inspect`.
type Listing struct {
	Schema   int          `json:"schema"`
	Files    []ListedFile `json:"files"`
	HostOnly int          `json:"host_only"`
}

// IsWhole reports whether every file could be read.
func (l Listing) IsWhole() bool {
	return list.Every(l.Files, func(f ListedFile) bool { return f.Error == "" })
}

// ListedFile is what one file holds.
type ListedFile struct {
	Path       string            `json:"path"`
	Format     fatbin.Format     `json:"format,omitempty"`
	Host       archdb.CPU        `json:"host,omitempty"`
	Toolkits   []archdb.CUDA     `json:"toolkits,omitempty"`
	Size       int64             `json:"size"`
	PruneSaves *int64            `json:"prune_saves,omitempty"`
	Error      string            `json:"error,omitempty"`
	Edits      []fatbin.Edit     `json:"edits,omitempty"`
	Containers []ListedContainer `json:"containers"`

	sizes          map[archdb.Code]int64 // of the images in containers with code
	canSlim        bool
	hasKernelNames bool
}

// ListedContainer is one container.
type ListedContainer struct {
	Section      string        `json:"section,omitempty"`
	Offset       int64         `json:"offset"`
	Size         int64         `json:"size"`
	Toolkit      archdb.CUDA   `json:"toolkit,omitempty"`
	Source       string        `json:"source,omitempty"`
	Relocatable  bool          `json:"relocatable,omitempty"`
	DeviceLinked bool          `json:"device_linked,omitempty"`
	HoldsCode    bool          `json:"holds_code"`
	Images       []ListedImage `json:"images"`
	Kernels      []string      `json:"kernels,omitempty"`
}

// ListedImage is one image.
type ListedImage struct {
	Name        string             `json:"name"`
	Size        int64              `json:"size"`
	RawSize     int64              `json:"raw_size"`
	Compression fatbin.Compression `json:"compression,omitempty"`
	ISA         string             `json:"ptx_version,omitempty"`
}

// maxUnasked is the most device code in a file whose kernels are listed without being asked for.
const maxUnasked = 64 << 20

// Inspect lists the files with device code, and any file that is an argument itself.
func Inspect(req Request, allKernels bool) Listing {
	listing := Listing{Schema: ui.Schema, Files: []ListedFile{}}
	var mu sync.Mutex
	scanner := &scan.Scanner{Pipe: req.pipe, Visit: func(it scan.Item) {
		f := listFile(it, req.Policy.Targets, allKernels)
		isNamed := slices.ContainsFunc(req.Arguments, func(a Argument) bool {
			return slices.Equal(a.Paths, []string{f.Path})
		})
		mu.Lock()
		defer mu.Unlock()
		if len(f.Containers) == 0 && f.Error == "" && !isNamed {
			listing.HostOnly++
		} else {
			listing.Files = append(listing.Files, f)
		}
	}}
	defer showProgress(scanner)()
	for _, arg := range req.Arguments {
		scanner.Scan(arg.Paths...)
	}
	slices.SortStableFunc(listing.Files, func(a, b ListedFile) int { return cmp.Compare(a.Path, b.Path) })
	return listing
}

// listFile reads an item while it is open.
func listFile(it scan.Item, targets []archdb.Target, allKernels bool) ListedFile {
	f := ListedFile{Path: it.Location.String(), Containers: []ListedContainer{}, sizes: map[archdb.Code]int64{}}
	if it.Err != nil {
		f.Error = it.Err.Error()
		return f
	}
	f.Format, f.Host, f.Edits = it.File.Format, it.File.Host, it.File.Edits
	at := it.Location
	f.canSlim = remedy.IsEditableAt(at) && patch.Input{Name: path.Base(at.Name()), File: it.File}.IsEditable()
	if it.File.Damage != nil {
		f.Error = it.File.Damage.Error()
	}
	for _, c := range it.File.Containers {
		f.Size += c.Size
	}
	f.hasKernelNames = allKernels || f.Size <= maxUnasked
	var saves int64
	for _, c := range it.File.Containers {
		entry := listContainer(c, f.hasKernelNames)
		if entry.HoldsCode {
			for _, img := range c.Images {
				f.sizes[img.Code] += img.Size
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

func listContainer(c *fatbin.Container, withKernels bool) ListedContainer {
	entry := ListedContainer{
		Section: c.Section, Offset: c.Offset, Size: c.Size, Toolkit: c.Toolkit(), Source: c.Source(),
		Relocatable: c.Relocatable, DeviceLinked: c.DeviceLinked, HoldsCode: c.HoldsCode(),
		Images: []ListedImage{},
	}
	for _, img := range c.Images {
		image := ListedImage{Name: img.Name(), Size: img.Size, RawSize: img.RawSize, Compression: img.Compression}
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

func sizeOf(images []*fatbin.Image) (size int64) {
	for _, img := range images {
		size += img.Size
	}
	return size
}
