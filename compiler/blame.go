package compiler

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/text"
)

// finding is what an inquiry into a failed line comes to: a plan that would build, or else how to end.
type finding struct {
	cure     *rewrite.Plan
	messages []fix.Message // to say if the cure works

	status process.Status
	blame  error // if what archc added is at fault
}

// inquire finds out whether a line failed because of what archc added. If not, the user sees nvcc's errors and gets
// the status that plain nvcc gives, which --threads turns into 255.
func (s *Shim) inquire(ctx context.Context, plan *rewrite.Plan, status process.Status, scratch string) finding {
	if plan.Line.Has(nvcc.Run) || usesPipe(plan.Line) {
		return finding{status: status}
	}
	f := trial{s, plan, scratch}.conclude(ctx)
	if stopped, ok := process.Interrupted(ctx); ok {
		process.Sweep(grace)
		return finding{status: stopped}
	}
	return f
}

func (t trial) conclude(ctx context.Context) finding {
	kept, added := t.plan.Gencodes(rewrite.Kept), t.plan.Gencodes(rewrite.Added)
	var suspects []archdb.Arch
	for _, g := range added {
		suspects = append(suspects, g.Virtual)
	}
	suspects = slices.Compact(slices.SortedFunc(slices.Values(suspects), archdb.Arch.Compare))
	if len(suspects) == 0 && t.plan.WithoutDefault == nil {
		return t.unblamed(ctx, nil)
	}
	reference, status := t.reference(ctx, kept, suspects)
	if !status.OK() {
		return finding{cure: t.plan.WithoutDefault, status: status}
	}
	var needSpecific []archdb.Arch
	for _, source := range t.plan.Line.Sources() {
		var failing []archdb.Arch
		for _, a := range suspects {
			switch {
			case t.compiles(ctx, source, a):
			case hasSpecificForm(a) && t.shim.Toolkit.Builds(specific(a)) && t.compiles(ctx, source, specific(a)):
				needSpecific = append(needSpecific, a)
			default:
				failing = append(failing, a)
			}
		}
		if failing != nil && list.Every(failing, t.plan.IsOnlyAssumed) {
			return t.withoutThisMachine(failing)
		}
		if failing != nil {
			return finding{status: statusNo, blame: t.accuse(source, failing, t.rule(ctx, source, suspects, failing, reference))}
		}
	}
	if needSpecific != nil {
		return t.withSpecificForms(needSpecific)
	}
	if len(added) == 0 {
		return t.unblamed(ctx, nil)
	}
	return t.unblamed(ctx, fix.Advise("build for fewer targets; %s=1 turns archc off", DisableVariable).
		Errorf("this line builds without %s, which archc added", text.List(nvcc.Images(added))))
}

// reference looks for architectures for which the line builds: its own, or if it has none, some likely ones.
func (t trial) reference(ctx context.Context, kept []nvcc.Gencode, suspects []archdb.Arch) ([]nvcc.Gencode, process.Status) {
	if kept != nil || len(suspects) == 0 {
		return kept, t.try(ctx, t.plan.For(kept))
	}
	toolkit, newest := t.shim.Toolkit, suspects[len(suspects)-1]
	candidates := []archdb.Arch{newest}
	if hasSpecificForm(newest) && toolkit.Builds(specific(newest)) && !t.shim.failedOnHost {
		candidates = append(candidates, specific(newest))
	}
	candidates = append(candidates, slices.Max(toolkit.Capabilities).Plain())
	if t.plan.ReplacesNative() { // for which nvcc would have taken its default
		candidates = append(candidates, toolkit.Default())
	}
	var status process.Status
	for _, a := range candidates {
		gencodes := []nvcc.Gencode{nvcc.Direct(a.As(archdb.SASS))}
		if status = t.try(ctx, t.plan.For(gencodes)); status.OK() {
			return gencodes, status
		}
	}
	return nil, status
}

// unblamed ends an inquiry that found no one architecture at fault. If the whole line builds in the scratch
// folder, only its output could not be written, and nvcc has said so.
func (t trial) unblamed(ctx context.Context, ifItFails error) finding {
	if whole := t.try(ctx, t.plan.Line); !whole.OK() {
		return finding{status: whole, blame: ifItFails}
	}
	return finding{status: statusNo}
}

func specific(a archdb.Arch) archdb.Arch {
	return archdb.Arch{Capability: a.Capability, Suffix: archdb.Specific}
}

// hasSpecificForm reports whether an architecture is plain, and any toolkit has an "a" form of it.
func hasSpecificForm(a archdb.Arch) bool {
	first, _ := specific(a).Toolkits()
	return a.IsPlain() && first != 0
}

// withSpecificForms plans the line again with the "a" forms of some architectures.
func (t trial) withSpecificForms(plain []archdb.Arch) finding {
	var f finding
	cure, err := t.plan.With(func(in *rewrite.Input) {
		for _, a := range plain {
			in.NeedsSpecific = append(slices.Clip(in.NeedsSpecific), a.Capability)
			f.messages = append(f.messages, fix.Message{Text: fmt.Sprintf(
				"some code compiles for %s and not for %s, so it gets that; newer GPUs cannot run it", specific(a), a)})
		}
	})
	if err != nil || slices.Equal(cure.Choices, t.plan.Choices) {
		return finding{status: statusNo, blame: err}
	}
	f.cure = cure
	return f
}

// withoutThisMachine plans the line again without GPUs that no target names, which the build would have failed for.
func (t trial) withoutThisMachine(failing []archdb.Arch) finding {
	cure, err := t.plan.Knowing(rewrite.Knowledge{Unusable: failing})
	if err != nil {
		return finding{status: statusNo, blame: err}
	}
	dropped := fmt.Sprintf("dropped %s where a source does not build for it: it is this machine's GPU, and no target", text.List(failing))
	return finding{cure: cure, messages: []fix.Message{{Text: dropped}}}
}

// rule writes the narrowest rule under which a source builds. Where only old architectures fail, it looks for
// the oldest that compiles, so that the rule stays right when targets are added.
func (t trial) rule(ctx context.Context, source string, suspects, failing []archdb.Arch, reference []nvcc.Gencode) policy.Rule {
	rule := t.plan.RuleFor(source)
	compiles := func(a archdb.Arch) bool { return !slices.Contains(failing, a) }
	working := list.Filter(suspects, compiles)
	for _, g := range reference {
		working = append(working, g.Virtual.Plain())
	}
	working = slices.Compact(slices.SortedFunc(slices.Values(working), archdb.Arch.Compare))
	newestFailing := failing[len(failing)-1].Capability
	if working[0].Capability <= newestFailing {
		rule.Targets = list.Filter(working, compiles)
		rule.Keep = len(rule.Targets) == 0
		return rule
	}
	between := list.Filter(t.shim.Toolkit.Capabilities, func(cc archdb.Capability) bool {
		return newestFailing < cc && cc < working[0].Capability && cc.Info().Renamed == 0
	})
	between = append(between, working[0].Capability)
	oldest := sort.Search(len(between)-1, func(i int) bool { return t.compiles(ctx, source, between[i].Plain()) })
	rule.Min = between[oldest].Plain()
	return rule
}

func (t trial) accuse(source string, failing []archdb.Arch, rule policy.Rule) error {
	toolkit := t.shim.Toolkit
	targets := list.Filter(t.shim.Policy.Targets, func(target archdb.Target) bool {
		code, _ := rewrite.Reach(target, toolkit)
		return slices.Contains(failing, code.Arch)
	})
	why := "as the PTX fallback"
	if len(targets) > 0 {
		why = "for the target " + text.List(targets)
	}
	if t.plan.ReplacesNative() {
		why += ", in the place of -arch=native"
	}
	advice := "make it compile there"
	for _, target := range targets {
		if a := specific(target.Arch); hasSpecificForm(a.Plain()) && toolkit.Lacks(a) {
			advice += fmt.Sprintf("; if it needs the special features of %s, %s", target.Name, rewrite.ToolkitFor(a))
		}
	}
	remedy := fix.Fix{Advice: advice + "; or, to leave this file out there, add to " + t.shim.policyFile(), Rule: rule}
	return remedy.Errorf("%s does not compile for %s, which archc added %s", text.Printable(source), text.List(failing), why)
}

func (s *Shim) policyFile() string {
	if s.Policy.File == "" {
		return "a new " + policy.FileName + " in the folder that you run archc from"
	}
	return text.Printable(s.Policy.File)
}
