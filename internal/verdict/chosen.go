package verdict

import (
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/text"
)

// chosen judges a library that picks its containers by the GPU. Where it has SASS, its makers knew that GPU, and it may
// run any container that fits. It returns the parts that matter, and counts the others.
func (j judge) chosen(all []*fatbin.Container) (parts []part, unseen int) {
	outcomes := make([]outcome, len(all))
	fatbin.InParallel(all, func(i int) {
		outcomes[i] = j.ifChosen(all[i])
		all[i].Forget()
	})
	var need archdb.Need
	for i, o := range outcomes {
		switch changesNothing := o.runs() && len(parts) > 0 && need.And(o.need).CUDA <= need.CUDA; {
		case o.verdict == "":
		case changesNothing:
			unseen++
		default:
			parts = append(parts, part{outcome: o, holds: all[i].Codes()})
			need = need.And(o.need)
		}
	}
	switch {
	case len(parts) == 0:
		return j.beyondItsSASS(all), 0
	case slices.ContainsFunc(parts, func(p part) bool { return p.reason == OldDriver }): // its runtime does not start
		return list.Filter(parts, part.fallsShort), 0
	}
	return parts, unseen
}

// ifChosen judges a container of such a library. It returns zero if the container has no kernels for the target.
func (j judge) ifChosen(c *fatbin.Container) outcome {
	img := best(c, archdb.SASS, j.target)
	if img == nil {
		return outcome{}
	}
	switch contents, err := img.Contents(); {
	case err != nil:
		return outcome{verdict: Unknown, reason: Unreadable, wording: saying("%v", err)}
	case len(contents.Kernels) == 0, img.IsMarker():
		return outcome{}
	}
	return j.byDriver(c, img)
}

// beyondItsSASS judges such a library on a GPU that it has no SASS for. It then makes the choices that it would for the
// newest GPU before that one, so whatever is there for that GPU has to come through PTX.
func (j judge) beyondItsSASS(all []*fatbin.Container) []part {
	var codes []archdb.Code
	for _, c := range all {
		codes = append(codes, c.Codes()...)
	}
	codes = archdb.SortedCodes(codes)
	newest := newestSASSBefore(j.target, codes)
	isNewest := func(c archdb.Code) bool { return c.Kind == archdb.SASS && c.Capability == newest }
	hasItsPTX := func(u unit) bool { return best(u.Container, archdb.PTX, j.target) != nil }
	needed := list.Filter(units(all), func(u unit) bool {
		return hasItsPTX(u) || slices.ContainsFunc(u.Codes(), isNewest)
	})
	parts := make([]part, len(needed))
	forEach(needed, func(i int, u unit) {
		parts[i] = j.part(u)
		if i < maxNamed && !hasItsPTX(u) {
			parts[i].kernels = j.kernelsOf(u.Container)
		}
	})
	hasPTX := false
	for i, u := range needed {
		hasPTX = hasPTX || hasItsPTX(u) && !parts[i].isMarker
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
