package compiler

import (
	"context"
	"fmt"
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

// examined is what the bytes of a container show of its kernels.
type examined struct {
	hash                                        fatbin.Hash
	hollow, hollowEverywhere, missing, trapping []fatbin.Hollow
}

// trapsAsOnOwn reports whether a kernel traps in an image just as it does on a newer architecture that the project chose.
// The project then picks its kernels by GPU, and has lost nothing.
func (x examined) trapsAsOnOwn(kernel string, image archdb.Code, own []archdb.Arch) bool {
	found, _ := list.Find(x.trapping, func(h fatbin.Hollow) bool { return h.Kernel == kernel })
	isNewerOwn := func(c archdb.Code) bool { return slices.Contains(own, c.Arch) && c.Capability >= image.Capability }
	return slices.Contains(found.On, image) && slices.ContainsFunc(found.On, isNewerOwn)
}

// entry writes the record of a source's container.
func (t trial) entry(ctx context.Context, source string, x examined) record.Entry {
	plan := t.plan
	e := record.Entry{
		Hash: x.hash, Source: plan.Line.Abs(source), JIT: plan.JIT, Missing: x.missing,
		Asked: plan.Own, Added: nvcc.Images(plan.Gencodes(rewrite.Added)),
	}
	located := policy.SourceAt(plan.Place(source))
	e.Root, e.Projects = located.Root, located.Projects
	e.Rules = append(t.shim.Policy.Rules.For(located), rewrite.Implied(plan.Line)...)
	hollow := slices.Concat(x.hollow, t.withBodyElsewhere(ctx, source, x.hollowEverywhere))
	// Under LTO, the PTX is all that can be read of an architecture.
	isArchcs := func(kernel string, code archdb.Code) bool {
		isAdded := slices.Contains(e.Added, code) || slices.Contains(e.Added, code.As(archdb.LTO))
		return isAdded && !x.trapsAsOnOwn(kernel, code, plan.Comparison.Own)
	}
	e.Hollow = onlyOn(hollow, isArchcs)
	e.HollowAsAsked = onlyOn(hollow, func(kernel string, code archdb.Code) bool { return !isArchcs(kernel, code) })
	if e.Hollow != nil || e.Missing != nil {
		e.Excuse = excuseFor(plan, source)
	}
	return e
}

// withBodyElsewhere returns those of a source's empty kernels to which another architecture gives a body. It asks the
// toolkit's newest, and Hopper's special features, as many kernels are written for those alone.
func (t trial) withBodyElsewhere(ctx context.Context, source string, empty []fatbin.Hollow) []fatbin.Hollow {
	if usesPipe(t.plan.Line) {
		return nil
	}
	const hopper = archdb.Capability(90)
	var found []fatbin.Hollow
	for _, a := range []archdb.Arch{slices.Max(t.shim.Toolkit.Capabilities).Plain(), specific(hopper.Plain())} {
		isBuilt := slices.ContainsFunc(t.plan.Gencodes(rewrite.Kept, rewrite.Added), func(g nvcc.Gencode) bool { return g.Virtual == a })
		if len(empty) == 0 || isBuilt || !t.shim.Toolkit.Builds(a) {
			continue
		}
		names := t.withBody(ctx, source, a)
		hasBody := func(h fatbin.Hollow) bool { return slices.Contains(names, h.Kernel) }
		found = append(found, list.Filter(empty, hasBody)...)
		empty = list.Filter(empty, func(h fatbin.Hollow) bool { return !hasBody(h) })
	}
	return found
}

// onlyOn narrows some kernels' gaps to certain images.
func onlyOn(gaps []fatbin.Hollow, keep func(kernel string, image archdb.Code) bool) []fatbin.Hollow {
	var narrowed []fatbin.Hollow
	for _, h := range gaps {
		if h.On = list.Filter(h.On, func(image archdb.Code) bool { return keep(h.Kernel, image) }); h.On != nil {
			narrowed = append(narrowed, h)
		}
	}
	return narrowed
}

// warnOfGaps names the kernels that would not work on an architecture that archc added.
func (s *Shim) warnOfGaps(e record.Entry) {
	if e.Rules.AllowHollow() {
		return
	}
	s.warnOf(e, e.Hollow, "%s has hollow kernels on %s, which archc added; they would load and not do their work: %s")
	missing := onlyOn(e.Missing, func(_ string, code archdb.Code) bool { return slices.Contains(e.Added, code) })
	s.warnOf(e, missing, "%s has no working code for some kernels on %s, which archc added; launching them there fails: %s")
}

func (s *Shim) warnOf(e record.Entry, gaps []fatbin.Hollow, format string) {
	if gaps == nil {
		return
	}
	var on []archdb.Code
	for _, h := range gaps {
		on = append(on, h.On...)
	}
	kernels := list.Map(gaps, func(h fatbin.Hollow) string { return h.Kernel })
	s.warn(fix.Message{
		Text: fmt.Sprintf(format, text.Printable(e.Source), text.List(archdb.SortedCodes(on)), nameKernels(kernels)),
		Fix:  s.allowingHollow(e.Excuse),
	})
}

// excuseFor returns the rule that keeps a source's kernels as they are.
func excuseFor(plan *rewrite.Plan, source string) policy.Rule {
	rule := plan.RuleFor(source)
	rule.AllowHollow = true
	return rule
}

func (s *Shim) allowingHollow(rule policy.Rule) fix.Fix {
	return fix.Fix{Advice: "give them a body there; or, if those GPUs never call them, add to " + s.policyFile(), Rule: rule}
}
