package verify

import (
	"fmt"
	"maps"
	"slices"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/text"
	"archc/compiler/fatbin"
)

func warning(reason Reason, message string, remedy fix.Fix) Warning {
	return Warning{Reason: reason, Message: message}.WithRemedy(remedy)
}

func (j judge) warnings(targets []archdb.Target, findings []Finding) []Warning {
	var all []Warning
	without := 0
	for _, u := range j.units {
		without += count(!slices.ContainsFunc(u.Images, func(img *fatbin.Image) bool { return img.Kind == archdb.PTX && img.IsPlain() }))
	}
	if without > 0 {
		message := "no PTX fallback, so GPUs newer than its SASS cannot run it"
		if without < len(j.units) {
			message = fmt.Sprintf("%d of its %d containers: %s", without, len(j.units), message)
		}
		all = append(all, warning(NoFallback, message, rebuild("build it again for these targets", j.Rebuild)))
	}
	if i := slices.IndexFunc(findings, func(f Finding) bool { return f.Reason == AsShipped }); i >= 0 {
		all = append(all, warning(AsShipped, "it is shipped with a gap on "+findings[i].Target.Name, fix.Advise("no build can close it; --ignore GLOB skips the file")))
	}
	if j.Deep {
		all = append(all, j.deepWarnings()...)
	} else if j.Record != nil {
		all = append(all, j.hollowAsAsked(targets)...)
	}
	return all
}

// deepWarnings opens every image.
func (j judge) deepWarnings() []Warning {
	var all []Warning
	hollow := map[string][]string{} // kernels, by the images in which they are hollow
	for _, c := range j.file.Containers {
		for _, img := range c.Readable() {
			if _, err := img.Contents(); err != nil {
				all = append(all, warning(Unreadable, err.Error(), getItAgain))
			}
		}
		for _, h := range c.Hollow() {
			if !j.entry(c).Rules.AllowHollow() {
				hollow[text.List(h.On)] = append(hollow[text.List(h.On)], fatbin.Demangle(h.Kernel))
			}
		}
		c.Forget()
	}
	for _, on := range slices.Sorted(maps.Keys(hollow)) {
		message := fmt.Sprintf("hollow on %s, where they would load and do nothing: %s", on, text.Few(hollow[on], 3))
		all = append(all, warning(Hollow, message, fix.Advise("check that those GPUs never call these kernels")))
	}
	return all
}
