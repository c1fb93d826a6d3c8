package verify

import (
	"slices"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// printCauses writes each cause that `archc run` found, with its files if there are several causes.
func printCauses(p ui.Printer, r Report) {
	causeOf := func(f *File) string {
		x, _ := list.Find(f.Findings, func(x verdict.Finding) bool { return x.Cause != "" })
		return x.Cause
	}
	causes := list.Groups(list.Filter(r.Rows(), func(f *File) bool { return causeOf(f) != "" }), causeOf)
	for _, alike := range causes {
		label := "cause"
		if len(causes) > 1 {
			paths := list.Map(alike, func(f *File) string { return ui.ShortPath(f.Location.Path) })
			label += " for " + text.Few(list.Distinct(paths), maxNames)
		}
		p.Labelled(ui.Bold, label, causeOf(alike[0]))
	}
}

// printFixes writes what to do about the report's failures.
func printFixes(p ui.Printer, r Report, all bool) {
	fixes, omitted := fixesOf(r, all)
	for _, f := range fixes {
		p.Fix(f)
	}
	if omitted > 0 {
		p.Line(andMore(omitted))
	}
}

// fixesOf returns each fix once, and counts those that are too many to show.
func fixesOf(r Report, all bool) (fixes []fix.Fix, omitted int) {
	for _, f := range r.Rows() {
		fixes = append(fixes, r.fixesFor(f)...)
	}
	if name := r.toNameCPU(); !name.IsZero() {
		fixes = append(fixes, name)
	}
	fixes = fix.Merge(fixes)
	if all || len(fixes) <= maxFixes {
		return fixes, 0
	}
	return fixes[:maxFixes], len(fixes) - maxFixes
}

func (r Report) fixesFor(f *File) (fixes []fix.Fix) {
	lenient := r.Standard
	lenient.Strict = false
	for _, x := range f.Findings {
		fails := !lenient.Passes(x)
		if x.Verdict == verdict.NA {
			fails = !r.OK && r.IsUnserved(x.Target)
		}
		if fails && !x.Fix.IsZero() {
			fixes = append(fixes, x.Fix)
		}
	}
	if f.OK || len(fixes) > 0 {
		return fixes
	}
	// It fails only by --strict.
	fixes = list.Map(f.Warnings, func(w verdict.Warning) fix.Fix { return w.Fix })
	if slices.ContainsFunc(f.Findings, verdict.Finding.IsTakenOnTrust) {
		fixes = append(fixes, fix.Advise("--strict takes no gap on trust; if these are meant, "+
			"accept them with a [[rule]] that has package or kernels"))
	}
	return fixes
}

// hasGap reports whether any of the file's gaps, on any target, matches.
func (f *File) hasGap(match func(verdict.Gap) bool) bool {
	return slices.ContainsFunc(f.Findings, func(x verdict.Finding) bool { return slices.ContainsFunc(x.Gaps, match) })
}

// RuleWarnings says why a policy's rules have not helped a report that fails.
func RuleWarnings(r Report, rules policy.Rules, hasRecord bool) (warnings []fix.Problem) {
	if r.OK {
		return nil
	}
	if len(rules.ForSources()) > 0 && !hasRecord {
		warnings = append(warnings, fix.Problem{
			Text: "the policy's rules do not count here, as a file does not say which sources it came from",
			Fix: fix.Advise("if a rule is meant to exempt this, build with `archc run --record FILE`, " +
				"and give verify the same --record FILE; or name the code by package or kernels"),
		})
	}
	isAccepted := func(f *File) bool { return f.hasGap(func(g verdict.Gap) bool { return g.Reason == verdict.ByRule }) }
	if len(rules) > len(rules.ForSources()) && !slices.ContainsFunc(r.Files, isAccepted) {
		warnings = append(warnings, fix.Problem{
			Text: "no rule with package or kernels accepts any of these gaps",
			Fix: fix.Advise("check its names; the rules have to name every kernel of a container, " +
				"and --all lists those"),
		})
	}
	return warnings
}
