package verify

import (
	"fmt"
	"slices"

	"archc/internal/fix"
	"archc/internal/ui"
	"archc/internal/verdict"
)

func printFixes(p ui.Printer, remedies []fix.Fix, all bool) {
	for i, remedy := range remedies {
		if i == maxFixes && !all {
			p.Line(fmt.Sprintf("and %d more; --all lists them", len(remedies)-i))
			return
		}
		p.Fix(remedy)
	}
}

// fixes lists what to do about the report's failures, each fix once.
func fixes(r *Report) []fix.Fix {
	var all []fix.Fix
	seen := map[string]bool{}
	for _, f := range r.Files {
		for _, remedy := range fixesOf(f, r) {
			if !seen[remedy.String()] {
				seen[remedy.String()] = true
				all = append(all, remedy)
			}
		}
	}
	return all
}

func fixesOf(f *File, r *Report) []fix.Fix {
	var all []fix.Fix
	for _, x := range f.Findings {
		counts := !f.OK
		if x.Verdict == verdict.NA {
			counts = !r.OK && r.IsUnserved(x.Target)
		}
		if counts && !x.Remedy.IsZero() && (x.Verdict != verdict.JIT || !r.AllowJIT) {
			all = append(all, x.Remedy)
		}
	}
	if !f.OK && all == nil { // it fails only by --strict
		for _, w := range f.Warnings {
			all = append(all, w.Remedy)
		}
		if hasExemptions(f) {
			all = append(all, fix.Advise("--strict takes no gap on trust; if these are meant, accept them with a [[rule]] that has package or kernels"))
		}
	}
	return all
}

func hasExemptions(f *File) bool {
	return slices.ContainsFunc(f.Findings, func(x verdict.Finding) bool {
		return slices.ContainsFunc(x.Gaps, func(g verdict.Gap) bool { return g.Verdict == verdict.Exempt && g.Reason != verdict.ByRule })
	})
}
