package survey

import (
	"slices"
	"sync"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/cmd/archc/internal/rebuild"
	"archc/cmd/archc/internal/toolkits"
	"archc/compiler/nvcc"
	"archc/compiler/verify"
)

// SubjectOf describes some files that are replaced together: a package's, or one that is in none.
func SubjectOf(all []*File) rebuild.Subject {
	first := all[0]
	s := rebuild.Subject{File: first.Location, Distribution: first.Package, Torch: first.Torch}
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
func (f *File) NeedsAnotherBuild(x verify.Finding) bool {
	isCondas := f.Owner != nil && f.Owner.Conda != nil && f.library.Shipped
	if f.lostTo(x.Target) != nil {
		return false
	}
	return x.Remedy.Command.IsRebuild() || isCondas && slices.Contains([]verify.Reason{verify.NoImage, verify.PTXOnly, verify.NotLinked}, x.Reason)
}

// Wish is what that build has to be. It names each target on which any of some files lacks the same.
func (f *File) Wish(x verify.Finding, with []*File, targets []archdb.Target) rebuild.Wish {
	wishOf := func(f *File, x verify.Finding) rebuild.Wish {
		return rebuild.For(x, f.Holds, list.FirstOr(f.Toolkits, 0), f.Torch, targets)
	}
	w := wishOf(f, x)
	if w.On != nil {
		w.On = list.Filter(targets, func(t archdb.Target) bool {
			return slices.ContainsFunc(with, func(other *File) bool {
				y := other.findingOn(t)
				if !other.NeedsAnotherBuild(y) || (y.Verdict == verify.JIT) != (x.Verdict == verify.JIT) {
					return false
				}
				v := wishOf(other, y)
				return v.Lack == w.Lack && v.Or == w.Or
			})
		})
	}
	w.Repair = repairOf(with, w.On, targets)
	if x.Verdict == verify.JIT {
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
	way := sync.OnceValue(func() rebuild.Way { return rebuild.Find(SubjectOf(all)) })
	fixFor := func(w rebuild.Wish) fix.Fix {
		if _, builds := way().(rebuild.Build); builds {
			w.Toolkit = toolkit()
		}
		return way().Fix(w)
	}
	mended := make([][]verify.Finding, len(all)) // a wish reads the others' findings as they were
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
			if _, builds := way().(rebuild.Build); builds {
				f.Warnings[i] = w.WithRemedy(fixFor(rebuild.Wish{Advice: w.Remedy.Advice, Targets: s.Policy.Targets}))
			}
		}
	}
	for n, f := range all {
		f.Findings = mended[n]
	}
}
