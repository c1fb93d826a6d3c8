package compiler

import (
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
	"archc/internal/text"
)

// examined is what the bytes of a container show of its gaps: the kernels that are hollow or missing in some images.
type examined struct {
	hash                                        fatbin.Hash
	hollow, hollowEverywhere, missing, trapping []fatbin.Hollow
}

// examine looks into the containers that a line has compiled into a file: all but the device link's and the copied.
func examine(f *fatbin.File, copied map[fatbin.Hash]bool) []examined {
	var all []examined
	for _, c := range f.Containers {
		if c.DeviceLinked {
			continue
		}
		if hash, err := c.Hash(); err == nil && !copied[hash] {
			all = append(all, examined{
				hash: hash, hollow: c.Hollow(), hollowEverywhere: c.HollowEverywhere(),
				missing: f.Missing(c), trapping: c.Trapping(),
			})
			c.Forget()
		}
	}
	return all
}

// trapsAsOnOwn reports whether a kernel traps in an image just as it does on a newer architecture that the project
// chose. The project then picks its kernels by GPU, and has lost nothing.
func (x examined) trapsAsOnOwn(kernel string, image archdb.Code, own []archdb.Arch) bool {
	found, _ := list.Find(x.trapping, func(h fatbin.Hollow) bool { return h.Kernel == kernel })
	isNewerOwn := func(c archdb.Code) bool { return slices.Contains(own, c.Arch) && c.Capability >= image.Capability }
	return slices.Contains(found.On, image) && slices.ContainsFunc(found.On, isNewerOwn)
}

// entry returns the record's entry for a source's container.
func (a attempt) entry(source string, x examined) record.Entry {
	plan := a.plan
	located := plan.Place(source)
	e := record.Entry{
		Hash: x.hash, Source: plan.Line.Abs(source), Root: located.Root, Projects: located.Projects,
		Rules: append(a.Policy.Rules.For(located), rewrite.ImpliedRules(plan.Line)...),
		Asked: plan.Own, Added: nvcc.Images(added(plan)), JIT: plan.JIT, Missing: x.missing, Shape: a.Policy.Shape(),
	}
	isArchcsDoing := func(kernel string, image archdb.Code) bool {
		// Under LTO, the PTX is all that can be read of an architecture.
		isAdded := slices.Contains(e.Added, image) || slices.Contains(e.Added, image.As(archdb.LTO))
		return isAdded && !x.trapsAsOnOwn(kernel, image, plan.Comparison.Own)
	}
	hollow := slices.Concat(x.hollow, a.withBodyElsewhere(source, x.hollowEverywhere))
	e.Hollow = onlyOn(hollow, isArchcsDoing)
	e.HollowAsAsked = onlyOn(hollow, func(kernel string, c archdb.Code) bool { return !isArchcsDoing(kernel, c) })
	if len(e.Hollow) > 0 || len(e.Missing) > 0 {
		e.Excuse = excuseFor(plan, source)
	}
	return e
}

// withBodyElsewhere picks, from a source's empty kernels, each that another architecture gives a body. It asks the
// toolkit's newest architecture, and Hopper's special features, as many kernels are written for Hopper alone.
func (a attempt) withBodyElsewhere(source string, empty []fatbin.Hollow) []fatbin.Hollow {
	if usesPipe(a.plan.Line) {
		return nil
	}
	const hopper = archdb.Capability(90)
	var found []fatbin.Hollow
	for _, arch := range []archdb.Arch{newestOf(a.Toolkit), specific(hopper.Plain())} {
		if len(empty) == 0 || slices.Contains(virtualsOf(built(a.plan)), arch) || !a.Toolkit.Builds(arch) {
			continue
		}
		names := a.kernelsWithBody(source, arch)
		hasBody := func(h fatbin.Hollow) bool { return slices.Contains(names, h.Kernel) }
		found = append(found, list.Filter(empty, hasBody)...)
		empty = slices.DeleteFunc(slices.Clone(empty), hasBody)
	}
	return found
}

// onlyOn narrows some kernels' gaps to certain images.
func onlyOn(gaps []fatbin.Hollow, keep func(kernel string, image archdb.Code) bool) []fatbin.Hollow {
	var narrowed []fatbin.Hollow
	for _, h := range gaps {
		h.On = list.Filter(h.On, func(image archdb.Code) bool { return keep(h.Kernel, image) })
		if len(h.On) > 0 {
			narrowed = append(narrowed, h)
		}
	}
	return narrowed
}

// warnOfGaps names the kernels that would not work on an architecture that archc added.
func (c call) warnOfGaps(e record.Entry) {
	warnOf := func(gaps []fatbin.Hollow, format string) {
		if len(gaps) == 0 || e.Rules.AllowHollow() {
			return
		}
		var images []archdb.Code
		var kernels []string
		for _, h := range gaps {
			images = append(images, h.On...)
			kernels = append(kernels, h.Kernel)
		}
		on := text.List(archdb.SortedCodes(images))
		c.warn(c.gapWarning(e.Excuse, format, text.Printable(e.Source), on, nameKernels(kernels)))
	}
	warnOf(e.Hollow, "%s has hollow kernels on %s, which archc added; they would load and not do their work: %s")
	missing := onlyOn(e.Missing, func(_ string, image archdb.Code) bool { return slices.Contains(e.Added, image) })
	warnOf(missing, "%s has no working code for some kernels on %s, which archc added; launching them there fails: %s")
}

// excuseFor returns the rule that keeps a source's kernels as they are.
func excuseFor(plan *rewrite.Plan, source string) policy.Rule {
	rule := plan.RuleFor(source)
	rule.AllowHollow = true
	return rule
}

// gapWarning returns a warning of kernels that do not work. Its fix offers the rule that would excuse them.
func (s Shim) gapWarning(excuse policy.Rule, format string, args ...any) fix.Problem {
	m := message(format, args...)
	m.Fix.Advice = "give them a body there; or, if those GPUs never call them, add to " + s.policyFileName()
	m.Fix.Rule = excuse
	return m
}

// policyFileName names the file that a fix's rule should go into.
func (s Shim) policyFileName() string {
	if s.Policy.File == "" {
		return "a new " + policy.FileName + " in the folder that you run archc from"
	}
	return text.Printable(s.Policy.File)
}

// nameKernels lists the first few kernels for a message.
func nameKernels(mangled []string) string {
	const mostNamed, longest = 3, 200
	shown := slices.Clone(mangled)
	for i := range min(len(shown), mostNamed) {
		shown[i] = fatbin.Demangle(shown[i])
		if len(shown[i]) > longest {
			shown[i] = shown[i][:longest] + "..."
		}
	}
	return text.Printable(text.Few(shown, mostNamed))
}
