package verify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/verdict"
)

// withExpected adds a failure for the targets that lack expected kernels. Where one file was asked about, it is that
// file's verdict.
func (inv Inventory) withExpected(r Report) Report {
	findings := list.Map(r.Targets, func(t archdb.Target) verdict.Finding { return inv.lookForExpected(r, t) })
	if !slices.ContainsFunc(findings, func(x verdict.Finding) bool { return x.Verdict == verdict.Fail }) {
		return r
	}
	names := strings.Join(list.Map(inv.Arguments, func(a Argument) string { return a.Name }), ", ")
	isAskedAbout := func(f *File) bool { return f.Location.String() == names }
	if !slices.ContainsFunc(r.Rows(), isAskedAbout) {
		all := Binary{Location: files.Location{Path: names}}
		r.Missing = append(slices.Clip(r.Missing), &File{Binary: all, Result: verdict.Result{Findings: findings}})
		return r
	}
	return r.WithRows(func(f File) File {
		f.Findings = slices.Clone(f.Findings)
		for i, x := range findings {
			if own := f.Findings[i]; isAskedAbout(&f) && x.Verdict == verdict.Fail && own.Verdict != verdict.Fail {
				x.Need = own.Need
				f.Findings[i] = x
			}
		}
		return f
	})
}

func (inv Inventory) lookForExpected(r Report, t archdb.Target) verdict.Finding {
	lacking := list.Filter(inv.Policy.Expect, func(name string) bool {
		wanted := verdict.Expected{Name: name, Target: t.String()}
		return !slices.ContainsFunc(r.Files, func(f *File) bool { return slices.Contains(f.Found, wanted) })
	})
	switch {
	case len(lacking) == 0:
		return verdict.Finding{Target: t, Verdict: verdict.Native}
	case !inv.serves(r, t):
		return verdict.Finding{Target: t, Verdict: verdict.NA}
	}
	return verdict.Finding{
		Target: t, Verdict: verdict.Fail, Reason: verdict.NoKernel,
		Message: fmt.Sprintf("no kernel has %s in its name", strings.Join(list.Map(lacking, strconv.Quote), " or ")),
		Fix:     fix.Rebuild("`archc inspect --kernels` lists those that are there; if it should be, build again"),
	}
}
