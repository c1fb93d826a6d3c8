package verify

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/policy"
	"archc/internal/remedy"
	"archc/internal/scan"
	"archc/internal/ui"
)

// Listing is what some paths hold, and the JSON of `archc inspect`.
type Listing struct {
	Schema   int          `json:"schema"`
	Files    []ListedFile `json:"files"`
	HostOnly int          `json:"host_only"`
	Growth   *Growth      `json:"baseline,omitempty"`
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
	Costs      []KernelCost      `json:"kernels,omitempty"`

	sizes          map[archdb.Code]int64 // of the images in containers with code
	canSlim        bool
	fileSize       int64 // if slim can edit it
	hasKernelNames bool
	hasCosts       bool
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

// Inspect lists the files with device code, and any file that is an argument itself. With withCosts it opens every
// image.
func Inspect(req Request, withCosts bool) Listing {
	listing := Listing{Schema: ui.Schema, Files: []ListedFile{}}
	judged := map[string]*File{} // what slim keeps depends on the verdicts
	if len(req.Policy.Targets) > 0 {
		req.NameFew = true
		for _, f := range Judge(Scan(req)).Files {
			judged[f.Location.String()] = f
		}
	}
	var mu sync.Mutex
	scanner := &scan.Scanner{Pipe: req.pipe, Visit: func(it scan.Item) {
		f := listFile(it, withCosts)
		if it.Err == nil && len(req.Policy.Targets) > 0 {
			f.findSaving(it, judged[f.Path], req.Policy)
		}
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
func listFile(it scan.Item, withCosts bool) ListedFile {
	f := ListedFile{Path: it.Location.String(), Containers: []ListedContainer{}, sizes: map[archdb.Code]int64{}}
	if it.Err != nil {
		f.Error = it.Err.Error()
		return f
	}
	f.Format, f.Host, f.Edits = it.File.Format, it.File.Host, it.File.Edits
	var unreadable error
	if f.hasCosts = withCosts; withCosts {
		f.Costs, unreadable = readCosts(it.File)
	}
	if damage := cmp.Or(it.File.Damage, unreadable); damage != nil {
		f.Error = damage.Error()
	}
	for _, c := range it.File.Containers {
		f.Size += c.Size
	}
	f.hasKernelNames = withCosts || f.Size <= maxUnasked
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

// findSaving plans what `archc slim` would do to the file. Of a file that slim does not edit, it counts the images that
// no target needs, which a build with prune would leave out. judged is nil if the file has no verdicts.
func (f *ListedFile) findSaving(it scan.Item, judged *File, p *policy.Policy) {
	f.PruneSaves = new(int64)
	if judged == nil {
		return
	}
	in := judged.ToEdit(it.File)
	if f.canSlim = remedy.IsEditableAt(it.Location) && in.IsEditable(); !f.canSlim {
		*f.PruneSaves = patch.UnneededSize(it.File, p.Targets, p.PTX)
		return
	}
	f.fileSize = it.File.Bytes().Size()
	if plan, err := patch.Slim(context.Background(), in, p.Targets, p.PTX, false); err == nil && plan.Changes() {
		*f.PruneSaves = max(0, f.fileSize-plan.Size())
	}
}
