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

// faults are what is wrong with a container on any target.
type faults struct {
	lacksPTX bool
	damage   []error
	hollow   []string // kernels that have a body in no image
}

// faultsOf looks at a unit whose parts are known. Only a deep look opens images that no verdict depends on.
func (j judge) faultsOf(u unit, parts []part) (f faults) {
	isFallback := func(img *fatbin.Image) bool { return img.Kind == archdb.PTX && img.IsPlain() }
	f.lacksPTX = !u.Bare && !slices.ContainsFunc(u.Images, isFallback)
	if j.Deep {
		f.damage = damageIn(u.Container)
	}
	var trapping []string
	for _, p := range parts {
		trapping = append(trapping, p.trapping...)
	}
	// A template often has an instance with nothing to do, so an empty kernel is no sign of a fault, as a trap is.
	mindsEmpty := j.Deep || j.Built
	if j.mindsHollow() && (mindsEmpty || len(trapping) > 0) {
		f.hollow = list.Filter(j.hollowEverywhere(u), func(kernel string) bool {
			return mindsEmpty || slices.Contains(trapping, kernel)
		})
	}
	return f
}

// damageIn opens every image of a container.
func damageIn(c *fatbin.Container) (damage []error) {
	for _, img := range c.Readable() {
		if _, err := img.Contents(); err != nil {
			damage = append(damage, err)
		}
	}
	return damage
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

// sumUp returns the warnings for the faults of all the units, and the kernels that have a body in no image.
func (j judge) sumUp(all []faults) (warnings []Warning, hollow []string) {
	if n := list.Count(all, func(f faults) bool { return f.lacksPTX }); n > 0 {
		g := Gap{Containers: n, Wording: saying("no PTX fallback, so GPUs newer than its SASS cannot run it")}
		if n < len(all) {
			g.OutOf = len(all)
		}
		warnings = append(warnings, Warning{NoFallback, g.Message().One, buildItAgain})
	}
	for _, f := range all {
		hollow = append(hollow, f.hollow...)
		for _, err := range f.damage {
			warnings = append(warnings, Warning{Unreadable, err.Error(), getItAgain})
		}
	}
	return warnings, list.Distinct(hollow)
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
	return text.Few(list.Distinct(list.Map(oneOfEach(mangled), func(kernel string) string {
		return Brief(fatbin.Demangle(kernel))
	})), 3)
}
