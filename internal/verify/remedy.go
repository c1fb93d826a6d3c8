package verify

import (
	"path"
	"slices"
	"sync"

	"archc/compiler/nvcc"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/policy"
	"archc/internal/remedy"
	"archc/internal/toolkits"
	"archc/internal/verdict"
)

// Remedy returns the report with a command or a source in each fix that asks for another build. With offersRepair, a
// fix may also be `archc repair`.
func Remedy(r Report, p *policy.Policy, offersRepair bool) Report {
	r = r.WithRows(func(f File) File { return f })
	toolkit := sync.OnceValue(func() nvcc.Toolkit { return toolkits.Default(p.NVCC) })
	for _, together := range list.Groups(r.Rows(), (*File).replacedWith) {
		all := list.Map(together, (*File).ToRemedy)
		if offersRepair {
			all = remedy.WithRepairs(all)
		}
		for i, result := range remedy.Complete(all, r.Targets, toolkit) {
			together[i].Result = result
		}
	}
	return r
}

// replacedWith is the same for the files that another build would replace together.
func (f *File) replacedWith() any {
	if f.Owner != nil {
		return f.Owner
	}
	return f
}

// ToEdit returns what an edit of the file depends on, given its bytes.
func (f *File) ToEdit(file *fatbin.File) patch.Input {
	// This asks less than whether the file passes. A package's file for newer GPUs only is partial, and is slimmed.
	mayRunNothing := func(x verdict.Finding) bool { return x.Verdict == verdict.Fail || x.Verdict == verdict.Unknown }
	return patch.Input{
		Name:        path.Base(f.Location.Name()),
		File:        file,
		IsPublished: f.isPublished,
		IsExcused:   !slices.ContainsFunc(f.Findings, mayRunNothing),
	}
}

// ToRemedy returns what the file's fixes depend on.
func (f *File) ToRemedy() remedy.File {
	s := remedy.Subject{
		File: f.Location, Distribution: f.Distribution, Conda: f.Conda, Torch: f.Torch, LinksTorch: f.LinksTorch,
	}
	if !f.Library.Shipped {
		s.Holds = f.Holds
	}
	return remedy.File{
		Subject: s, Result: f.Result, BuiltWith: f.BuiltWith(), IsShipped: f.Library.Shipped,
	}
}
