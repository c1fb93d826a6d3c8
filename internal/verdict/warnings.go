package verdict

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

func warning(reason Reason, message string, remedy fix.Fix) Warning {
	return Warning{Reason: reason, Message: message}.WithRemedy(remedy)
}

// faults are what is wrong with a file's containers on any target.
type faults struct {
	withoutPTX int
	damage     []error
	hollow     []string // kernels that have a body in no image
}

// noteFaults opens a unit's images only if it was just built, or for a deep look.
func (j judge) noteFaults(f *faults, u unit) {
	if !u.Bare && !slices.ContainsFunc(u.Images, func(img *fatbin.Image) bool { return img.Kind == archdb.PTX && img.IsPlain() }) {
		f.withoutPTX++
	}
	if j.Deep {
		for _, img := range u.Readable() {
			if _, err := img.Contents(); err != nil {
				f.damage = append(f.damage, err)
			}
		}
	}
	if !j.Deep && !j.Built {
		return
	}
	e := j.entry(u.Container)
	if e.IsComplete() { // the shim has asked other architectures, and a kernel that does nothing on any is healthy
		return
	}
	hasBodyElsewhere := func(h fatbin.Hollow) bool {
		return slices.ContainsFunc(e.Hollow, func(known fatbin.Hollow) bool { return known.Kernel == h.Kernel })
	}
	for _, h := range u.HollowEverywhere() {
		if !e.Rules.AllowHollow() && !hasBodyElsewhere(h) {
			f.hollow = append(f.hollow, h.Kernel)
		}
	}
}

func (j judge) warnings(f faults) []Warning {
	var all []Warning
	if f.withoutPTX > 0 {
		message := "no PTX fallback, so GPUs newer than its SASS cannot run it"
		if f.withoutPTX < len(j.units) {
			message = fmt.Sprintf("%d of its %d containers: %s", f.withoutPTX, len(j.units), message)
		}
		all = append(all, warning(NoFallback, message, rebuild("build it again for these targets", j.Rebuild)))
	}
	for _, err := range f.damage {
		all = append(all, warning(Unreadable, err.Error(), getItAgain))
	}
	return all
}

var allowHollow = fix.Advise("if they are never called there, add a [[rule]] for them with allow_hollow = true")

// warningsOfParts are those that a rule, or being published, can change.
func (r *Result) warningsOfParts() []Warning {
	var all []Warning
	if r.hollow != nil {
		message := fmt.Sprintf("%s, hollow in every image, would load and do nothing: %s", text.Count(len(r.hollow), "kernel"), nameFew(r.hollow))
		all = append(all, warning(Hollow, message, allowHollow))
	}
	var order []string
	targets := map[string][]string{} // by the names of the kernels that are hollow on them
	for _, c := range r.columns {
		var kernels []string
		for _, p := range c.parts {
			if p.isAsked && p.runs() {
				kernels = append(kernels, p.hollow...)
			}
		}
		if names := nameFew(kernels); kernels != nil {
			if targets[names] == nil {
				order = append(order, names)
			}
			targets[names] = append(targets[names], c.target.Name)
		}
	}
	for _, names := range order {
		message := fmt.Sprintf("hollow on %s, which its own build chose to include; they would load and do nothing: %s", strings.Join(targets[names], ", "), names)
		all = append(all, warning(Hollow, message, allowHollow))
	}
	isShipped := func(f Finding) bool { return f.Reason == AsShipped }
	if f, ok := list.Find(r.Findings, isShipped); ok {
		all = append(all, warning(AsShipped, "it is shipped with a gap on "+f.Target.Name, fix.Advise("no build closes a gap that a library's makers chose; a [[rule]] that names its package accepts one")))
	}
	return all
}

func nameFew(mangled []string) string {
	return text.Few(list.Distinct(list.Map(mangled, func(kernel string) string { return Brief(fatbin.Demangle(kernel)) })), 3)
}
