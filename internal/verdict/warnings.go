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

// faults are what is wrong with a file's containers on any target.
type faults struct {
	withoutPTX int
	damage     []error
	hollow     []string // kernels that have a body in no image
}

// noteFaults opens a unit's images only if it was just built, or for a deep look.
func (j judge) noteFaults(f *faults, u unit) {
	isFallback := func(img *fatbin.Image) bool { return img.Kind == archdb.PTX && img.IsPlain() }
	if !u.Bare && !slices.ContainsFunc(u.Images, isFallback) {
		f.withoutPTX++
	}
	if j.Deep {
		for _, img := range u.Readable() {
			if _, err := img.Contents(); err != nil {
				f.damage = append(f.damage, err)
			}
		}
	}
	if j.Deep || j.Built {
		f.hollow = append(f.hollow, j.hollowEverywhere(u)...)
	}
}

func (j judge) hollowEverywhere(u unit) (kernels []string) {
	e := j.entry(u.Container)
	// For a complete entry the shim has asked other architectures, and a kernel that does nothing on any is healthy.
	if e.IsComplete() || e.Rules.AllowHollow() {
		return nil
	}
	for _, h := range u.HollowEverywhere() {
		hasBodyElsewhere := slices.ContainsFunc(e.Hollow, func(known fatbin.Hollow) bool {
			return known.Kernel == h.Kernel
		})
		if !hasBodyElsewhere {
			kernels = append(kernels, h.Kernel)
		}
	}
	return kernels
}

func (j judge) warnings(f faults) []Warning {
	var all []Warning
	if f.withoutPTX > 0 {
		g := Gap{
			Containers: f.withoutPTX, Wording: saying("no PTX fallback, so GPUs newer than its SASS cannot run it"),
		}
		if f.withoutPTX < len(j.units) {
			g.OutOf = len(j.units)
		}
		all = append(all, Warning{NoFallback, g.Message().One, buildItAgain})
	}
	for _, err := range f.damage {
		all = append(all, Warning{Unreadable, err.Error(), getItAgain})
	}
	return all
}

// hollowWarnings are about the hollow kernels that lower no verdict.
func (r Reading) hollowWarnings() []Warning {
	allow := fix.Advise("if they are never called there, add a [[rule]] for them with allow_hollow = true")
	var all []Warning
	if len(r.hollow) > 0 {
		count := text.Count(len(r.hollow), "kernel")
		message := fmt.Sprintf("%s, hollow in every image, would load and do nothing: %s", count, nameFew(r.hollow))
		all = append(all, Warning{Hollow, message, allow})
	}
	for _, alike := range list.Groups(r.columns, column.hollowAsAsked) {
		if kernels := alike[0].hollowAsAsked(); kernels != "" {
			targets := strings.Join(list.Map(alike, func(c column) string { return c.target.Name }), ", ")
			const format = "hollow on %s, which its own build chose to include; they would load and do nothing: %s"
			all = append(all, Warning{Hollow, fmt.Sprintf(format, targets, kernels), allow})
		}
	}
	return all
}

// hollowAsAsked names a few of the kernels that are hollow on an architecture which the build asked for.
func (c column) hollowAsAsked() string {
	var kernels []string
	for _, p := range c.parts {
		if p.isAsked && p.runs() {
			kernels = append(kernels, p.hollow...)
		}
	}
	return nameFew(kernels)
}

func shippedWarning(findings []Finding) []Warning {
	f, found := list.Find(findings, func(f Finding) bool { return f.Reason == AsShipped })
	if !found {
		return nil
	}
	accept := fix.Advise("no build closes a gap that a library's makers chose; " +
		"a [[rule]] that names its package accepts one")
	return []Warning{{AsShipped, "it is shipped with a gap on " + f.Target.Name, accept}}
}

func nameFew(mangled []string) string {
	return text.Few(list.Distinct(list.Map(mangled, func(kernel string) string {
		return Brief(fatbin.Demangle(kernel))
	})), 3)
}
