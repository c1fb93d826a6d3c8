package verdict

import (
	"fmt"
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
		if isNews := !o.runs() || parts == nil || need.And(o.need).CUDA > need.CUDA; !isNews && !j.Deep {
			unseen++
			continue
		}
		empty, err := j.isEmpty(c, img)
		if err != nil {
			o = outcome{verdict: Unknown, reason: Unreadable, message: err.Error()}
		}
		if !empty && !img.IsMarker() {
			parts, need = append(parts, part{outcome: o, holds: c.Codes()}), need.And(o.need)
		}
		c.Forget()
	}
	if parts == nil {
		return j.beyondItsSASS(), 0
	}
	if slices.ContainsFunc(parts, func(p part) bool { return p.reason == OldDriver }) { // then its own runtime does not start
		return list.Filter(parts, part.fallsShort), 0
	}
	return parts, unseen
}

// beyondItsSASS judges such a library on a GPU that it has no SASS for. It then makes the choices that it would for the
// newest GPU before that one, so whatever is there for that has to come through PTX.
func (j judge) beyondItsSASS() []part {
	var codes []archdb.Code
	var newest archdb.Capability
	for _, c := range j.file.Containers {
		codes = append(codes, c.Codes()...)
	}
	codes = archdb.SortedCodes(codes)
	for _, code := range codes {
		if code.Kind == archdb.SASS && code.Chip() < j.target.Arch.Chip() && !code.Info().Tegra {
			newest = max(newest, code.Capability)
		}
	}
	var parts []part
	hasPTX := false
	for _, u := range units(j.file) {
		fits := best(u.Container, archdb.PTX, j.target) != nil
		isForNewest := slices.ContainsFunc(u.Codes(), func(c archdb.Code) bool { return c.Kind == archdb.SASS && c.Capability == newest })
		if fits || isForNewest {
			p := j.part(u)
			if !fits && len(parts) < maxNamed {
				p.kernels = j.kernelsOf(u.Container)
			}
			parts, hasPTX = append(parts, p), hasPTX || fits && !p.isMarker
		}
	}
	if !hasPTX {
		message := fmt.Sprintf("no image runs on %s; it holds %s", j.target.Arch.Plain(), text.List(codes))
		return []part{{outcome: outcome{verdict: Fail, reason: NoImage, message: message}, holds: codes}}
	}
	return parts
}
