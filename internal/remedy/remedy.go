// Package remedy turns a finding that asks for another build into a fix, by where the file came from.
//
// OriginOf and WithRepairs read the disk. What a build has to be (Wanted) and the fix that an Origin gives for it are
// pure.
package remedy

import (
	"slices"
	"sync"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/verdict"
)

// File is a file with its verdicts, and all that their fixes depend on.
type File struct {
	Subject
	verdict.Result
	BuiltWith archdb.CUDA // zero if that is not known
	IsShipped bool        // the database knows it as a library that users do not build

	repairs map[string]patch.Prospect // by target; see WithRepairs
}

// Together describes some files that are replaced together: a package's, or one that is in none.
func Together(all []File) Subject {
	s := all[0].Subject
	for _, f := range all[1:] {
		s.LinksTorch = s.LinksTorch || f.LinksTorch
		s.Holds = archdb.SortedCodes(slices.Concat(s.Holds, f.Holds))
	}
	return s
}

// NeedsAnotherBuild reports whether another build is what would mend one of the file's findings.
func (f File) NeedsAnotherBuild(x verdict.Finding) bool {
	lacksSASS := slices.Contains([]verdict.Reason{verdict.NoImage, verdict.PTXOnly, verdict.NotLinked}, x.Reason)
	isForOtherCUDA := x.Reason == verdict.OldDriver
	switch {
	case x.WasSlimmed:
		return false
	case f.IsShipped && f.Conda != nil && (lacksSASS || isForOtherCUDA): // only conda replaces such a library alone
		return true
	}
	return x.Fix.Rebuilds
}

func (f File) findingOn(t archdb.Target) verdict.Finding {
	x, _ := list.Find(f.Findings, func(x verdict.Finding) bool { return x.Target.String() == t.String() })
	return x
}

// replacedBy returns the file whose new build would mend one of this file's findings. A bundled library goes with the
// package's own code, if that fails in the same way.
func (f File) replacedBy(x verdict.Finding, together []File) (File, bool) {
	if f.NeedsAnotherBuild(x) {
		return f, true
	}
	return list.Find(together, func(other File) bool {
		y := other.findingOn(x.Target)
		return f.IsShipped && y.Reason == x.Reason && other.NeedsAnotherBuild(y)
	})
}

// Complete returns the results of some files that are replaced together, with a command or a source in each fix that
// asks for another build. toolkit is the one that a build would take, and is called only if there is to be one.
func Complete(all []File, targets []archdb.Target, toolkit func() nvcc.Toolkit) []verdict.Result {
	origin := sync.OnceValue(func() Origin { return OriginOf(Together(all)) })
	isBuiltHere := func() bool {
		_, isBuild := origin().(Build)
		return isBuild
	}
	fixFor := func(w Wanted) fix.Fix {
		if isBuiltHere() {
			w.Toolkit = toolkit()
		}
		return origin().Fix(w)
	}
	completeWarning := func(w verdict.Warning) verdict.Warning {
		switch {
		case !w.Fix.Rebuilds:
		case isBuiltHere():
			w.Fix = fixFor(Wanted{Advice: w.Fix.Advice, Targets: targets})
		default:
			w.Fix = fix.Advise("only another build of it can change that")
		}
		return w
	}
	return list.Map(all, func(f File) verdict.Result {
		findings := slices.Clone(f.Findings)
		for i, x := range findings {
			if owner, needsOne := f.replacedBy(x, all); needsOne {
				findings[i].Fix = fixFor(owner.Wants(owner.findingOn(x.Target), all, targets))
			}
		}
		return verdict.Result{Findings: findings, Warnings: list.Map(f.Warnings, completeWarning)}
	})
}
