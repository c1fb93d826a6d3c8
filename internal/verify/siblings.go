package verify

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/scan"
	"archc/internal/text"
	"archc/internal/verdict"
)

var (
	cudaMark = text.Pattern(`(?i)cu(?:da)?[_-]?v?(\d\d)[._]?(\d)?`) // cuda118, cu12, cuda_v13
	gpuMark  = text.Pattern(`(sm|cc|compute|arch)[_-]?\d{2,3}[af]?`)
)

// siblingKey is the same for the files whose paths differ only by what they say of a GPU or a CUDA version.
func siblingKey(at files.Location) string {
	name := gpuMark().ReplaceAllString(cudaMark().ReplaceAllString(strings.ToLower(at.String()), " "), " ")
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.Join(slices.DeleteFunc(words, isMark), " ")
}

// isMark reports whether a word by itself names an architecture, a generation, or CUDA as 12 or 118 do.
func isMark(word string) bool {
	if arch, ok := archdb.ParseArch(word); ok {
		n := int(arch.Capability)
		return arch.Known() || archdb.NewCUDA(n, 0).Known() || archdb.NewCUDA(n/10, n%10).Known()
	}
	return slices.ContainsFunc(archdb.Architectures(), func(a archdb.Architecture) bool { return a.Generation == word })
}

// siblingsIn groups a package's files, so that each group is one file as it was made for several GPUs or CUDA versions.
func siblingsIn(all []*File) [][]*File {
	var groups [][]*File
	numbers := map[string]int{}
	for _, f := range all {
		key := siblingKey(f.Location)
		if _, known := numbers[key]; !known {
			numbers[key], groups = len(groups), append(groups, nil)
		}
		groups[numbers[key]] = append(groups[numbers[key]], f)
	}
	return groups
}

// membersOf gives some siblings their roles. Of one library for each CUDA version, a package loads PyTorch's, whether or
// not another would run.
func membersOf(group []*File, torch archdb.CUDA) []verdict.Member {
	hasChoice := slices.ContainsFunc(group, func(f *File) bool { return isNamedFor(f.Location, torch) })
	for _, f := range group {
		f.isChosen = isNamedFor(f.Location, torch)
		switch {
		case hasChoice && cudaMark().MatchString(endOf(f.Location)) && !isNamedFor(f.Location, torch):
			f.role = verdict.Unloaded
		case f.library.Shipped && !f.library.Main, strings.HasSuffix(path.Dir(f.Location.Name()), ".libs"): // auditwheel's folder
			f.role = verdict.Vendored
		}
	}
	var members []verdict.Member
	for _, f := range group {
		m := verdict.Member{Result: &f.Result, Name: path.Base(f.Location.Name()), Role: f.role, NamedFor: gpuIn(endOf(f.Location))}
		for _, other := range group {
			if other != f && other.role != verdict.Unloaded {
				m.Siblings = append(m.Siblings, &other.Result)
			}
		}
		members = append(members, m)
	}
	return members
}

var gpuNumber = text.Pattern(`(?i)(?:sm|cc|compute|arch|[_/-])_?(\d{2,3})[af]?(?:[_./-]|$)`)

// gpuIn returns the last architecture that a name has, or zero.
func gpuIn(name string) (gpu archdb.Capability) {
	for _, m := range gpuNumber().FindAllStringSubmatch(cudaMark().ReplaceAllString(strings.ReplaceAll(name, "x86_64", ""), ""), -1) {
		if arch, ok := archdb.ParseArch(m[1]); ok && arch.Known() {
			gpu = arch.Capability
		}
	}
	return gpu
}

// endOf is a file's name, after that of its folder.
func endOf(at files.Location) string {
	dir, name := path.Split(at.Name())
	return path.Base(dir) + "/" + name
}

// isNamedFor reports whether a file's name, or its folder's, has a CUDA version or that version's major.
func isNamedFor(at files.Location, v archdb.CUDA) bool {
	marks := cudaMark().FindAllStringSubmatch(endOf(at), -1)
	if marks == nil {
		return false
	}
	major, minor := marks[len(marks)-1][1], marks[len(marks)-1][2]
	return v.String() == major+"."+minor || minor == "" && strconv.Itoa(v.Major()) == major
}

// nameSiblings reads again, for the names of all their kernels, the siblings of which one falls short on a target. Most
// packages have none, and to name every kernel at once would take far longer.
func (s *surveyor) nameSiblings() {
	wanted := map[string]*File{}
	scanner := &scan.Scanner{Depth: s.depth()}
	var paths []string
	for _, p := range list.Filter(s.report.Packages, func(p *Package) bool { return p.IsPublished && !s.NameAll }) {
		for _, group := range siblingsIn(p.Files) {
			if len(group) > 1 && slices.ContainsFunc(group, hasGaps) {
				for _, f := range group {
					wanted[f.Location.String()], scanner.Only, paths = f, append(scanner.Only, f.Location), append(paths, f.Location.Path)
				}
			}
		}
	}
	scanner.Visit = func(it scan.Item) {
		if f := wanted[it.Path]; f != nil && it.Err == nil && f.Findings != nil {
			options := s.options(it)
			options.NameAll = true
			f.Result = verdict.Judge(it.File, s.Policy.Targets, options)
		}
	}
	for _, path := range list.Distinct(paths) {
		scanner.Forget()
		scanner.Scan(path)
	}
}

func hasGaps(f *File) bool {
	return slices.ContainsFunc(f.Findings, func(x verdict.Finding) bool { return x.Gaps != nil })
}

// AreSiblings reports whether two paths differ only by what they say of a GPU or a CUDA version.
func AreSiblings(a, b string) bool {
	return a != b && siblingKey(files.Location{Path: a}) == siblingKey(files.Location{Path: b})
}

// IsSpare reports whether its package loads a sibling in its place, the one for PyTorch's CUDA.
func (f *File) IsSpare() bool { return f.role == verdict.Unloaded }

// IsChosen reports whether it is that sibling.
func (f *File) IsChosen() bool { return f.isChosen }
