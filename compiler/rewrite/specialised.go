package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// specialised reports whether every architecture that the line names is an "a" or "f" one.
func (d *draft) specialised() bool {
	r := d.plan.requests
	return len(d.Line.Sources()) > 0 && len(r.Images) > 0 && d.origin.variable == "" && len(r.Opaque) == 0 && !r.Native &&
		!slices.ContainsFunc(r.Images, func(r nvcc.Request) bool { return r.Image().IsPlain() && r.Spelling != nvcc.Implied })
}

// leaveSpecialised adds nothing to a line whose source is taken to need its architectures' special features.
func (d *draft) leaveSpecialised() (*Plan, error) {
	sources := text.Printable(strings.Join(d.Line.Sources(), ", "))
	if !d.has(func(image archdb.Code) bool { return !image.IsPlain() }) {
		return nil, toolkitForNewest(d.lacking).Errorf("%s is built only for %s, which %s cannot build", sources, text.List(archdb.SortedCodes(d.lacking)), d.Toolkit)
	}
	leftOut := list.Filter(d.targets, func(t archdb.Target) bool {
		return !d.has(func(image archdb.Code) bool { return image.Kind != archdb.PTX && isFor(image, t) })
	})
	if len(leftOut) > 0 {
		remedy := fix.Advise("if they never call it, say so with a [[rule]] that matches it and has keep = true")
		if wanted := d.lackingFor(leftOut); wanted != nil {
			remedy = toolkitForNewest(wanted)
		}
		message := fmt.Sprintf("%s is built only for %s, so these targets are left out: %s", sources, text.List(nvcc.Images(d.images)), text.List(leftOut))
		d.plan.Messages = []fix.Message{{Text: message, Fix: remedy}}
	}
	p := d.finish()
	if d.lacking == nil && !d.avoidsZstd() {
		p.Unchanged = `every architecture on it is an "a" or "f" one, so its source is taken to need them`
	}
	return p, nil
}

// lackingFor returns the "a" and "f" images that the line has for some targets, and that the toolkit cannot build.
func (d *draft) lackingFor(targets []archdb.Target) []archdb.Code {
	return list.Filter(d.lacking, func(image archdb.Code) bool {
		return !image.IsPlain() && slices.ContainsFunc(targets, func(t archdb.Target) bool { return isFor(image, t) })
	})
}

// toolkitForNewest names the toolkits that build the newest of some images.
func toolkitForNewest(images []archdb.Code) fix.Fix {
	newest := slices.MaxFunc(images, func(a, b archdb.Code) int { return a.Arch.Compare(b.Arch) }).Arch
	return ToolkitFor(newest)
}

// ToolkitFor is the fix for an architecture that a toolkit cannot build.
func ToolkitFor(a archdb.Arch) fix.Fix {
	first, last := a.Toolkits()
	toolkits := fmt.Sprintf("CUDA %s or newer", first)
	switch {
	case first == 0:
		toolkits = "another toolkit"
	case last != 0:
		toolkits = fmt.Sprintf("CUDA %s to %s", first, last)
	}
	return fix.Advise("%s takes %s; name its nvcc with ARCHC_NVCC", a, toolkits)
}
