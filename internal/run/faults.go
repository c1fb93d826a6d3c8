package run

import (
	"slices"

	"archc/archdb"
	"archc/compiler/rewrite"
	"archc/internal/doctor"
	"archc/internal/fetch"
	"archc/internal/fix"
	"archc/internal/gate"
	"archc/internal/list"
	"archc/internal/loader"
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

// lackingLibraries lists CUDA's libraries that the build's programs need, and that this machine does not have. A
// fetched toolkit lets them link all the same. An extension of PyTorch's gets them from that.
func (b *Build) lackingLibraries(j judgement) (lack gate.Lack) {
	if !fetch.Holds(b.setup.Toolkit.NVCC) {
		return lack
	}
	system := loader.Here()
	for _, x := range j.contents {
		meetsTorch := x.LinksTorch && b.interpreterFor(x) != ""
		if !x.IsBuilt || !x.IsLoadable || len(x.Location.Members) > 0 || meetsTorch {
			continue
		}
		_, load := system.Start(x.Location.Path)
		for _, need := range load.Missing {
			if archdb.SharedLibraryNamed(need.Library).From == archdb.FromToolkit {
				lack.Files = list.Distinct(append(lack.Files, x.Location.Path))
				lack.Libraries = list.Distinct(append(lack.Libraries, need.Library))
			}
		}
	}
	lack.Install, lack.IsForHere = fetch.LibrariesCommand(lack.Libraries, b.setup.Toolkit.Version), b.setup.Local
	return lack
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
