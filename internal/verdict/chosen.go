package verdict

import (
	"slices"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
)

// chosen judges a library that picks its containers by the GPU. Where it has SASS, its makers knew that GPU, and it may
// run any container that fits. It returns the parts that matter, and counts the others.
func (j judge) chosen() (parts []part, unseen int) {
	var need archdb.Need
	for _, c := range j.file.Containers {
		img := best(c, archdb.SASS, j.target)
		if img == nil {
			continue
		}
		// Thousands are empty, and opening each would take seconds.
		o := j.byDriver(c, img)
		changesNothing := o.runs() && len(parts) > 0 && need.And(o.need).CUDA <= need.CUDA
		if changesNothing && !j.Deep {
			unseen++
			continue
		}
		isEmpty, err := j.isEmpty(c, img)
		if err != nil {
			o = outcome{verdict: Unknown, reason: Unreadable, wording: saying("%v", err)}
		}
		if !isEmpty && !img.IsMarker() {
			parts = append(parts, part{outcome: o, holds: c.Codes()})
			need = need.And(o.need)
		}
		c.Forget()
	}
	switch {
	case len(parts) == 0:
		return j.beyondItsSASS(), 0
	case slices.ContainsFunc(parts, func(p part) bool { return p.reason == OldDriver }): // its runtime does not start
		return list.Filter(parts, part.fallsShort), 0
	}
	return parts, unseen
}

// beyondItsSASS judges such a library on a GPU that it has no SASS for. It then makes the choices that it would for the
// newest GPU before that one, so whatever is there for that GPU has to come through PTX.
func (j judge) beyondItsSASS() []part {
	var codes []archdb.Code
	for _, c := range j.file.Containers {
		codes = append(codes, c.Codes()...)
	}
	codes = archdb.SortedCodes(codes)
	newest := newestSASSBefore(j.target, codes)
	isNewest := func(c archdb.Code) bool { return c.Kind == archdb.SASS && c.Capability == newest }
	var parts []part
	hasPTX := false
	for _, u := range units(j.file) {
		switch {
		case best(u.Container, archdb.PTX, j.target) != nil:
			p := j.part(u)
			hasPTX = hasPTX || !p.isMarker
			parts = append(parts, p)
		case slices.ContainsFunc(u.Codes(), isNewest):
			p := j.part(u)
			if len(parts) < maxNamed {
				p.kernels = j.kernelsOf(u.Container)
			}
			parts = append(parts, p)
		}
	}
	if !hasPTX {
		return []part{{outcome: noImage(j.target, text.List(codes)), holds: codes}}
	}
	return parts
}

func newestSASSBefore(t archdb.Target, codes []archdb.Code) (newest archdb.Capability) {
	for _, code := range codes {
		if code.Kind == archdb.SASS && code.Chip() < t.Arch.Chip() && !code.Info().Tegra {
			newest = max(newest, code.Capability)
		}
	}
	return newest
}
