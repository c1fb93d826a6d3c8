package verify

import (
	"cmp"
	"slices"
	"strings"

	"archc/internal/conda"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/verdict"
)

// Package is the files that were installed, or packed, together.
type Package struct {
	Name, Version string
	Manager       string         // conda, or what installed it into Python, such as pip; "wheel" if nothing has yet
	IsPublished   bool           // its makers built it, so it is judged as a whole
	IsBuilt       bool           // by the command that is being judged
	Conda         *conda.Package // if it is conda's
	Files         []*File
}

// Conda is the Manager of conda's packages.
const Conda = "conda"

func (p *Package) String() string { return strings.TrimSpace(p.Name + " " + p.Version) }

// Verdict is that of the package on the i-th target: the worst of its files', but partial where others run.
func (p *Package) Verdict(i int) verdict.Verdict { return verdictOfAll(p.Files, i) }

func verdictOfAll(all []*File, i int) verdict.Verdict {
	worst, anyRuns := verdict.NA, false
	for _, f := range all {
		v := f.Findings[i].Verdict
		anyRuns = anyRuns || v == verdict.Native || v == verdict.JIT || v == verdict.Partial
		if v.Compare(worst) > 0 {
			worst = v
		}
	}
	if worst == verdict.Fail && anyRuns {
		return verdict.Partial
	}
	return worst
}

// readAhead reads the records that will name the owner of the first path, so that this overlaps with the scan.
func (s *surveyor) readAhead() {
	if paths := list.FirstOr(s.Arguments, Argument{}).Paths; len(paths) > 0 && !files.IsDir(paths[0]) {
		s.environments.Owner(paths[0])
		s.sites.Owner(paths[0])
	}
}

// findOwners gives each file its Python distribution and its package. Those are looked up above the paths too.
func (s *surveyor) findOwners() {
	index := &s.scanner.Index
	scanned := list.Filter(index.Distributions, func(d *python.Distribution) bool {
		return !slices.ContainsFunc(s.Installed, func(known *python.Distribution) bool { return known.Metadata == d.Metadata })
	})
	index.Distributions = slices.Concat(s.Installed, scanned)
	byOwner := map[any]*Package{}
	for _, f := range s.report.Files {
		f.Package = index.Owner(f.Location)
		if f.Package == nil {
			f.Package = s.sites.Owner(f.Location.Path)
		}
		var owner any
		var p *Package
		if c := cmp.Or(s.scanner.Conda.Owner(f.Location), s.environments.Owner(f.Location.Path)); c != nil {
			owner, p = *c, &Package{Name: c.Name, Version: c.Version, Manager: Conda, IsPublished: true, Conda: c}
		} else if d := f.Package; d != nil {
			owner, p = d.Metadata, &Package{Name: d.Name, Version: d.Version, Manager: managerOf(d), IsPublished: d.IsPublished()}
		} else {
			continue
		}
		if byOwner[owner] == nil {
			byOwner[owner], s.report.Packages = p, append(s.report.Packages, p)
		}
		f.Owner = byOwner[owner]
		f.Owner.Files = append(f.Owner.Files, f)
		f.Owner.IsBuilt = f.Owner.IsBuilt || f.isBuilt
		f.Owner.IsPublished = f.Owner.IsPublished && !f.isBuilt && !s.AsBuilt
	}
}

func managerOf(d *python.Distribution) string {
	if at := d.Locate(""); d.Installer == "" && at.Members != nil && at.Name() == "" && d.IsPublished() {
		return "wheel"
	}
	return cmp.Or(d.Installer, "pip")
}

// judgePackages applies what only a file's package tells: whether it is published, its rules, and the PyTorch beside it.
func (s *surveyor) judgePackages() {
	for _, p := range list.Filter(s.report.Packages, func(p *Package) bool { return p.IsPublished }) {
		var members []verdict.Member
		for _, group := range siblingsIn(p.Files) {
			members = append(members, membersOf(group, s.torchFor(group[0].Location).CUDA)...)
		}
		verdict.AsPublished(members)
	}
	for _, f := range s.report.Files {
		path := strings.Join(append([]string{f.Location.Path}, f.Location.Members...), "/")
		f.ApplyRules(s.Policy.Rules.ForPrebuilt(path, s.scanner.Root, f.packageNames()...))
		if f.LinksTorch && f.role != verdict.Unloaded {
			f.Torch = s.torchFor(f.Location)
			f.AgainstTorch(f.Torch.CUDA, "")
		}
	}
}

// packageNames are conda's and Python's, which may differ.
func (f *File) packageNames() []string {
	var names []string
	if f.Owner != nil {
		names = append(names, f.Owner.Name)
	}
	if f.Package != nil {
		names = append(names, f.Package.Name)
	}
	return names
}
