package run

import (
	"slices"

	"archc/compiler/rewrite"
	"archc/internal/doctor"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/verify"
)

// This file looks for what fails a build though its kernels would run.

// loadProblems asks doctor whether the extensions that the build made load beside the PyTorch that they will meet.
func (b *Build) loadProblems(j judgement) (problems []fix.Problem) {
	extensions := list.Filter(j.contents, func(x *verify.Binary) bool {
		return x.IsBuilt && x.LinksTorch && x.IsLoadable && len(x.Location.Members) == 0
	})
	for _, alike := range list.Groups(extensions, b.interpreterFor) {
		env, err := python.Find(b.interpreterFor(alike[0]))
		if err != nil {
			continue
		}
		paths := list.Map(alike, func(x *verify.Binary) string { return x.Location.Path })
		req := doctor.Request{Policy: b.setup.Policy, Named: true, Python: env}
		problems = append(problems, doctor.NotLoading(req, paths)...)
	}
	return problems
}

// interpreterFor returns the Python that will import a file, or "".
func (b *Build) interpreterFor(x *verify.Binary) string {
	if x.Distribution != nil {
		if env := python.OfSite(x.Distribution.Site); env != nil {
			return env.Interpreter
		}
	}
	if b.torch().Version != "" {
		return b.python.Interpreter
	}
	return ""
}

// misshapen lists the files with code that was compiled under another prune or ptx, and would now get other images.
func (b *Build) misshapen(c contents, lookup record.Lookup) (paths []string) {
	p := b.setup.Policy
	isMisshapen := func(x verify.Container) bool {
		e, _ := lookup(x.Hash)
		if e.Shape == "" || e.Shape == p.Shape() || !x.HoldsCode {
			return false
		}
		wanted, isKnown := rewrite.ImagesFor(e.Asked, e.SourceUnder(p, b.Dir), p, b.setup.Toolkit)
		return isKnown && !slices.Equal(wanted, x.Codes)
	}
	for _, binary := range c {
		if slices.ContainsFunc(binary.Containers, isMisshapen) {
			paths = append(paths, binary.Location.Path)
		}
	}
	return list.Distinct(paths)
}
