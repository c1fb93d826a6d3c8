package compiler

import (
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
	"archc/internal/record"
	"archc/internal/text"
)

// blame finds out whether a line failed because of what archc added. Its outcome is then a plan that would build, or an
// error that names the architecture. If not, the user sees nvcc's errors and gets the status that plain nvcc gives,
// which --threads turns into 255.
func (a attempt) blame(failed result) outcome {
	if a.plan.Line.Has(nvcc.Run) || usesPipe(a.plan.Line) { // such a line cannot be run again
		return failed.outcome
	}
	q := inquiry{attempt: a, suspects: virtualsOf(added(a.plan)), failedOnHost: failed.FailedOnHost}
	o := q.conclude()
	if stopped, ok := a.interrupted(); ok {
		process.Sweep(grace)
		return stopped
	}
	return o
}

// inquiry looks into a failed attempt by compiling variants of its line.
type inquiry struct {
	attempt
	suspects     []archdb.Arch // the added architectures, from old to new
	failedOnHost bool          // so it is not worth trying other architectures in the place of the line's own
}

func (q inquiry) conclude() outcome {
	if len(q.suspects) == 0 && q.plan.WithoutDefault == nil {
		return q.unblamed()
	}
	working, o := q.findWorking()
	switch {
	case !o.failed():
		return q.examineSuspects(working)
	case q.plan.WithoutDefault != nil && !q.failedOnHost:
		return retry(q.plan.WithoutDefault)
	}
	return o // the source itself is at fault
}

// findWorking looks for architectures for which the line builds: its own, or if it has none, some likely ones. The
// outcome is the last variant's.
func (q inquiry) findWorking() (working []archdb.Arch, o outcome) {
	if kept := q.plan.Gencodes(rewrite.Kept); len(kept) > 0 || len(q.suspects) == 0 {
		return virtualsOf(kept), q.tryVariant(q.plan.LineFor(kept))
	}
	newest := q.suspects[len(q.suspects)-1]
	candidates := []archdb.Arch{newest}
	if q.canBuildSpecific(newest) && !q.failedOnHost {
		candidates = append(candidates, specific(newest))
	}
	candidates = append(candidates, newestOf(q.Toolkit))
	if q.plan.ReplacesNative() { // for which nvcc would have taken its default
		candidates = append(candidates, q.Toolkit.Default())
	}
	for _, arch := range candidates {
		if o = q.tryVariant(q.lineFor(arch.As(archdb.SASS))); !o.failed() {
			return []archdb.Arch{arch}, o
		}
	}
	return nil, o
}

// examineSuspects compiles each source for each added architecture, once the line is known to build for some others.
func (q inquiry) examineSuspects(working []archdb.Arch) outcome {
	var needSpecific []archdb.Arch
	for _, source := range q.plan.Line.Sources() {
		var failing []archdb.Arch
		for _, arch := range q.suspects {
			switch {
			case q.compiles(source, arch):
			case q.canBuildSpecific(arch) && q.compiles(source, specific(arch)):
				needSpecific = append(needSpecific, arch)
			default:
				failing = append(failing, arch)
			}
		}
		switch {
		case len(failing) == 0:
		case list.Every(failing, q.plan.IsOnlyAssumed):
			return q.withoutThisMachine(failing)
		default:
			return refused(q.accuse(source, failing, q.narrowestRule(source, working, failing)))
		}
	}
	if len(needSpecific) > 0 {
		return q.withSpecificForms(needSpecific)
	}
	return q.unblamed()
}

// unblamed ends an inquiry that found no one architecture at fault.
func (q inquiry) unblamed() outcome {
	o := q.tryVariant(q.plan.Line)
	switch {
	case !o.failed(): // the whole line builds in the scratch folder, so only its output could not be written
		return refused(nil)
	case len(q.suspects) > 0:
		o.err = fix.Advise("build for fewer targets; %s=1 turns archc off", record.DisableVariable).
			Errorf("this line builds without %s, which archc added", text.List(nvcc.Images(added(q.plan))))
	}
	return o
}

// withSpecificForms plans the line again with the "a" forms of some architectures.
func (q inquiry) withSpecificForms(plain []archdb.Arch) outcome {
	const format = "some code compiles for %s and not for %s, so it gets that; newer GPUs cannot run it"
	plan, err := q.plan.Replan(func(in *rewrite.Input) {
		for _, arch := range plain {
			in.NeedsSpecific = append(slices.Clip(in.NeedsSpecific), arch.Capability)
		}
	})
	if err != nil || slices.Equal(plan.Choices, q.plan.Choices) {
		return refused(err)
	}
	warning := func(arch archdb.Arch) fix.Problem { return message(format, specific(arch), arch) }
	return retry(plan, list.Map(plain, warning)...)
}

// withoutThisMachine plans the line again without GPUs that no target names, which the build would have failed for.
func (q inquiry) withoutThisMachine(failing []archdb.Arch) outcome {
	const format = "dropped %s where a source does not build for it: it is this machine's GPU, and no target"
	plan, err := q.plan.ReplanKnowing(rewrite.Knowledge{Unusable: failing})
	if err != nil {
		return refused(err)
	}
	return retry(plan, message(format, text.List(failing)))
}

// narrowestRule writes the rule under which a source builds. Where only old architectures fail, it looks for the oldest
// that compiles, so that the rule stays right when targets are added.
func (q inquiry) narrowestRule(source string, working, failing []archdb.Arch) policy.Rule {
	rule := q.plan.RuleFor(source)
	passes := func(arch archdb.Arch) bool { return !slices.Contains(failing, arch) }
	working = sortedArchs(append(list.Map(working, archdb.Arch.Plain), list.Filter(q.suspects, passes)...))
	oldestWorking := working[0].Capability
	newestFailing := failing[len(failing)-1].Capability
	if oldestWorking <= newestFailing {
		rule.Targets = list.Filter(working, passes)
		rule.Keep = len(rule.Targets) == 0
		return rule
	}
	between := list.Filter(q.Toolkit.Capabilities, func(cc archdb.Capability) bool {
		return newestFailing < cc && cc < oldestWorking && cc.Info().Renamed == 0
	})
	oldest := sort.Search(len(between), func(i int) bool { return q.compiles(source, between[i].Plain()) })
	rule.Min = append(between, oldestWorking)[oldest].Plain()
	return rule
}

// accuse words the error for a source that fails on some added architectures.
func (q inquiry) accuse(source string, failing []archdb.Arch, rule policy.Rule) error {
	targets := list.Filter(q.Policy.Targets, func(target archdb.Target) bool {
		code, _ := rewrite.BestImage(target, q.Toolkit)
		return slices.Contains(failing, code.Arch)
	})
	why := "as the PTX fallback"
	if len(targets) > 0 {
		why = "for the target " + text.List(targets)
	}
	if q.plan.ReplacesNative() {
		why += ", in the place of -arch=native"
	}
	advice := "make it compile there"
	for _, target := range targets {
		if arch := specific(target.Arch); hasSpecificForm(arch.Plain()) && q.Toolkit.Lacks(arch) {
			advice += fmt.Sprintf("; if it needs the special features of %s, %s", target.Name, rewrite.ToolkitFix(arch))
		}
	}
	advice += "; or, to leave this file out there, add to " + q.policyFileName()
	return fix.Fix{Advice: advice, Rule: rule}.
		Errorf("%s does not compile for %s, which archc added %s", text.Printable(source), text.List(failing), why)
}

func (q inquiry) canBuildSpecific(arch archdb.Arch) bool {
	return hasSpecificForm(arch) && q.Toolkit.Builds(specific(arch))
}
