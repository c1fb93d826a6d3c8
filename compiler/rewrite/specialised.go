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

// isSpecialised reports whether the line compiles, and every architecture that it names is an "a" or "f" one.
func (d *draft) isSpecialised() bool {
	r := d.plan.requests
	namesAllItself := d.origin.variable == "" && len(r.Opaque) == 0 && !r.Native
	isSpecial := func(r nvcc.Request) bool { return !r.Image().IsPlain() || r.Spelling == nvcc.Implied }
	return d.hasSources && namesAllItself && len(r.Images) > 0 && list.Every(r.Images, isSpecial)
}

// leaveSpecialised adds nothing to a line whose source is taken to need its architectures' special features.
func (d *draft) leaveSpecialised() (*Plan, error) {
	sources := text.Printable(strings.Join(d.Line.Sources(), ", "))
	images := nvcc.Images(d.images)
	if list.Every(images, archdb.Code.IsPlain) {
		return nil, toolkitFixForNewest(d.lacking).Errorf("%s is built only for %s, which %s cannot build",
			sources, text.List(archdb.SortedCodes(d.lacking)), d.Toolkit)
	}
	leftOut := list.Filter(d.targets, func(t archdb.Target) bool {
		return !d.has(func(image archdb.Code) bool { return image.Kind != archdb.PTX && isFor(image, t) })
	})
	if len(leftOut) > 0 {
		f := d.fixForLacking(leftOut)
		if f.IsZero() {
			f.Advice = "if they never call it, say so with a [[rule]] that matches it and has keep = true"
		}
		d.warnWithFix(f, "%s is built only for %s, so these targets are left out: %s",
			sources, text.List(images), text.List(leftOut))
	}
	p := d.finish()
	if len(d.lacking) == 0 && len(d.cannotUnpack()) == 0 {
		p.Unchanged = `every architecture on it is an "a" or "f" one, so its source is taken to need them`
	}
	return p, nil
}

// fixForLacking names a better toolkit, if the line has "a" or "f" images for some targets that this one cannot build.
func (d *draft) fixForLacking(targets []archdb.Target) fix.Fix {
	wanted := list.Filter(d.lacking, func(image archdb.Code) bool {
		return !image.IsPlain() && slices.ContainsFunc(targets, func(t archdb.Target) bool { return isFor(image, t) })
	})
	if len(wanted) == 0 {
		return fix.Fix{}
	}
	return toolkitFixForNewest(wanted)
}

// toolkitFixForNewest names the toolkits that build the newest of some images.
func toolkitFixForNewest(images []archdb.Code) fix.Fix {
	return ToolkitFix(newestVirtual(list.Map(images, nvcc.Direct)))
}

// ToolkitFix is the fix for an architecture that a toolkit cannot build.
func ToolkitFix(a archdb.Arch) fix.Fix {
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
