package verify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/verdict"
)

// checkExpected adds a failure for the targets that lack expected kernels. Where one file was asked about, it is that
// file's verdict.
func (s *surveyor) checkExpected() {
	missing := &File{Location: files.Location{Path: strings.Join(list.Map(s.Arguments, func(a Argument) string { return a.Name }), ", ")}, IsStandIn: true}
	for _, t := range s.Policy.Targets {
		missing.Findings = append(missing.Findings, s.lookFor(t))
	}
	isLacking := func(f verdict.Finding) bool { return f.Verdict == verdict.Fail }
	if !slices.ContainsFunc(missing.Findings, isLacking) {
		return
	}
	only, isOne := list.Find(s.report.Files, func(f *File) bool { return byLocation(f, missing) == 0 })
	if !isOne {
		s.report.Files = append(s.report.Files, missing)
		return
	}
	for i, f := range missing.Findings {
		if own := only.Findings[i]; isLacking(f) && own.Verdict != verdict.Fail {
			f.Need = own.Need
			only.Findings[i] = f
		}
	}
}

func (s *surveyor) lookFor(t archdb.Target) verdict.Finding {
	lacking := list.Filter(s.Policy.Expect, func(name string) bool {
		return !slices.ContainsFunc(s.report.Files, func(f *File) bool { return slices.Contains(f.Found, verdict.Expected{Name: name, Target: t.String()}) })
	})
	switch {
	case lacking == nil:
		return verdict.Finding{Target: t, Verdict: verdict.Native}
	case !s.served(t):
		return verdict.Finding{Target: t, Verdict: verdict.NA}
	}
	message := fmt.Sprintf("no kernel has %s in its name", strings.Join(list.Map(lacking, strconv.Quote), " or "))
	f := verdict.Finding{Target: t, Verdict: verdict.Fail, Reason: verdict.NoKernel, Message: message}
	return f.WithRemedy(buildAgain("`archc inspect --kernels` lists those that are there; if it should be, build again"))
}
