package verify

import (
	"slices"
	"sync"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/remedy"
	"archc/internal/toolkits"
	"archc/internal/verdict"
)

// SubjectOf describes some files that are replaced together: a package's, or one that is in none.
func SubjectOf(all []*File) remedy.Subject {
	first := all[0]
	s := remedy.Subject{File: first.Location, Distribution: first.Package, Torch: first.Torch}
	if first.Owner != nil {
		s.Conda = first.Owner.Conda
	}
	for _, f := range all {
		s.LinksTorch, s.Holds = s.LinksTorch || f.LinksTorch, append(s.Holds, f.Holds...)
	}
	s.Holds = archdb.SortedCodes(s.Holds)
	return s
}

// NeedsAnotherBuild reports whether that is what would mend one of the file's findings. Only conda can replace a library of
// NVIDIA's by itself.
func (f *File) NeedsAnotherBuild(x verdict.Finding) bool {
	isCondas := f.Owner != nil && f.Owner.Conda != nil && f.library.Shipped
	if f.lostTo(x.Target) != nil {
		return false
	}
	return x.Remedy.Command.IsRebuild() || isCondas && slices.Contains([]verdict.Reason{verdict.NoImage, verdict.PTXOnly, verdict.NotLinked}, x.Reason)
}

// Wish is what that build has to be. It names each target on which any of some files lacks the same.
func (f *File) Wish(x verdict.Finding, with []*File, targets []archdb.Target) remedy.Wish {
	wishOf := func(f *File, x verdict.Finding) remedy.Wish {
		return remedy.For(x, f.Holds, list.FirstOr(f.Toolkits, 0), f.Torch, targets)
	}
	w := wishOf(f, x)
	if w.On != nil {
		w.On = list.Filter(targets, func(t archdb.Target) bool {
			return slices.ContainsFunc(with, func(other *File) bool {
				y := other.findingOn(t)
				if !other.NeedsAnotherBuild(y) || (y.Verdict == verdict.JIT) != (x.Verdict == verdict.JIT) {
					return false
				}
				v := wishOf(other, y)
				return v.Lack == w.Lack && v.Or == w.Or
			})
		})
	}
	w.Repair = repairOf(with, w.On, targets)
	if x.Verdict == verdict.JIT {
		w.Or = "if a slow first start will do, pass --allow-jit; or "
	}
	return w
}

// mend completes each fix that takes another build, now that the files' packages are known.
func (s *surveyor) mend() {
	toolkit := sync.OnceValue(func() nvcc.Toolkit { return toolkits.Default(s.Policy.NVCC) })
	for _, p := range s.report.Packages {
		s.mendTogether(p.Files, toolkit)
	}
	for _, f := range s.report.Files {
		if f.Owner == nil {
			s.mendTogether([]*File{f}, toolkit)
		}
	}
}

func (s *surveyor) mendTogether(all []*File, toolkit func() nvcc.Toolkit) {
	way := sync.OnceValue(func() remedy.Way { return remedy.Find(SubjectOf(all)) })
	fixFor := func(w remedy.Wish) fix.Fix {
		if _, builds := way().(remedy.Build); builds {
			w.Toolkit = toolkit()
		}
		return way().Fix(w)
	}
	mended := make([][]verdict.Finding, len(all)) // a wish reads the others' findings as they were
	for n, f := range all {
		mended[n] = slices.Clone(f.Findings)
		for i, x := range f.Findings {
			if f.NeedsAnotherBuild(x) {
				mended[n][i] = x.WithRemedy(fixFor(f.Wish(x, all, s.Policy.Targets)))
			}
		}
		for i, w := range f.Warnings {
			if !w.Remedy.Command.IsRebuild() {
				continue
			}
			f.Warnings[i] = w.WithRemedy(fix.Advise("only another build of it can change that"))
			if _, builds := way().(remedy.Build); builds {
				f.Warnings[i] = w.WithRemedy(fixFor(remedy.Wish{Advice: w.Remedy.Advice, Targets: s.Policy.Targets}))
			}
		}
	}
	for n, f := range all {
		f.Findings = mended[n]
	}
}
