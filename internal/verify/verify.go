// Package verify is `archc verify` and `archc inspect`. It says whether everything under some paths will run on the
// targets, in four stages that each return a value:
//
//   - Scan reads the disk: each file's bytes, its package, and the PyTorch and NVRTC beside it.
//   - Judge gives the verdicts, with what only the whole shows: what a published package means, and what is missing.
//   - Pass says which verdicts are good enough.
//   - Remedy completes the fixes that ask for another build, and opens again the files that a repair might mend.
//
// Judge and Pass are pure. Other commands call the stages that they need.
package verify

import (
	"cmp"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/conda"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/verdict"
)

// Run scans, judges and passes. The fixes of the report are those of the verdicts alone; Remedy completes them.
func Run(req Request, standard Standard) Report { return Pass(Judge(Scan(req)), standard) }

// Report is the answer.
type Report struct {
	Targets []archdb.Target
	Files   []*File // with verdicts, by path

	// Missing is what should hold device code or an expected kernel, and does not: a distribution or an argument. An
	// image that does not start is here too. Each has a location and findings, and nothing from a file's bytes.
	Missing []*File

	HostOnly  int
	ForAMD    int // files whose device code is all AMD's
	Compats   []Compat
	Ignored   int              // files and folders that the policy skips
	Unsaved   int              // platforms of an image that was saved without their layers
	AtRunTime []files.Location // files that compile kernels as they run, with an NVRTC that was not found
	Unserved  []archdb.Target  // for whose CPU there is no file

	otherNeeds []archdb.Need // for each target; see Inventory.otherNeeds

	// Pass sets these.
	OK       bool
	Standard Standard
}

// File is a binary with its verdicts.
type File struct {
	Binary
	verdict.Result
	Owner *Package // nil for a loose file
	OK    bool     // set by Pass

	// Of one library for each CUDA version, a published package loads the one for its PyTorch's, and the others are
	// spare.
	IsChosen, IsSpare bool

	isPublished bool
}

// Package is what was installed, or packed, together.
type Package struct {
	Name, Version string
	Manager       string         // conda, or what installed it into Python, such as pip; "wheel" if nothing has yet
	IsPublished   bool           // its makers built it, so it is judged as a whole
	IsBuilt       bool           // by the command that is being judged
	Conda         *conda.Package // if it is conda's
}

func (p *Package) String() string { return strings.TrimSpace(p.Name + " " + p.Version) }

// Rows lists the files and what is missing, by path.
func (r Report) Rows() []*File {
	rows := slices.Concat(r.Files, r.Missing)
	slices.SortStableFunc(rows, func(a, b *File) int { return byLocation(a.Location, b.Location) })
	return rows
}

func byLocation(a, b files.Location) int { return cmp.Compare(a.String(), b.String()) }

// Packages groups the rows that have an owner, by its name.
func (r Report) Packages() [][]*File {
	owned := list.Filter(r.Rows(), func(f *File) bool { return f.Owner != nil })
	packages := list.Groups(owned, func(f *File) *Package { return f.Owner })
	slices.SortStableFunc(packages, func(a, b []*File) int { return cmp.Compare(a[0].Owner.Name, b[0].Owner.Name) })
	return packages
}

// WithRows returns the report with a changed copy of each row.
func (r Report) WithRows(change func(File) File) Report {
	changeCopy := func(f *File) *File { return new(change(*f)) }
	r.Files = list.Map(r.Files, changeCopy)
	r.Missing = list.Map(r.Missing, changeCopy)
	return r
}

// IsUnserved reports whether there is no file for a target's CPU.
func (r Report) IsUnserved(t archdb.Target) bool {
	return slices.ContainsFunc(r.Unserved, func(u archdb.Target) bool { return u.String() == t.String() })
}

// VerdictOf is that of some files on the i-th target: the worst of theirs, but partial where others run.
func VerdictOf(all []*File, i int) verdict.Verdict {
	return verdict.Together(list.Map(all, func(f *File) verdict.Verdict { return f.Findings[i].Verdict }))
}
