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
	"archc/internal/text"
	"archc/internal/verdict"
)

// Siblings are one file as a package has it for several GPUs or CUDA versions. Only their names show that.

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

// AreSiblings reports whether two paths differ only by what they say of a GPU or a CUDA version.
func AreSiblings(a, b string) bool {
	return a != b && siblingKey(files.Location{Path: a}) == siblingKey(files.Location{Path: b})
}

// siblingsIn groups a package's binaries into siblings.
func siblingsIn(owned []*Binary) [][]*Binary {
	return list.Groups(owned, func(b *Binary) string { return siblingKey(b.Location) })
}

// asPublished returns a published package's files, with their readings as they are for the package as a whole.
func asPublished(owned []*Binary) (all []*File) {
	var members []verdict.Member
	var read []*File // one for each member
	for _, group := range siblingsIn(owned) {
		siblings := withChoice(group)
		all = append(all, siblings...)
		for _, f := range siblings {
			if f.Err == nil {
				members = append(members, memberOf(f, siblings))
				read = append(read, f)
			}
		}
	}
	for i, reading := range verdict.AsPublished(members) {
		read[i].Reading = reading
	}
	return all
}

// withChoice marks which of some siblings their package will load. Of one library for each CUDA version it loads
// PyTorch's, whether or not another would run.
func withChoice(group []*Binary) []*File {
	isChosen := func(b *Binary) bool { return isNamedFor(b.Location, b.Torch.CUDA) }
	hasChoice := slices.ContainsFunc(group, isChosen)
	return list.Map(group, func(b *Binary) *File {
		isSpare := hasChoice && namesCUDA(b.Location) && !isChosen(b)
		return &File{Binary: *b, IsChosen: isChosen(b), IsSpare: isSpare, isPublished: true}
	})
}

func memberOf(f *File, siblings []*File) verdict.Member {
	m := verdict.Member{Reading: f.Reading, Name: path.Base(f.Location.Name()), NamedFor: gpuIn(endOf(f.Location))}
	isFromAuditwheel := strings.HasSuffix(path.Dir(f.Location.Name()), ".libs")
	switch {
	case f.IsSpare:
		m.Role = verdict.Unloaded
	case f.Library.Shipped && !f.Library.Main, isFromAuditwheel:
		m.Role = verdict.Vendored
	}
	for _, other := range siblings {
		if other != f && !other.IsSpare {
			m.Siblings = append(m.Siblings, other.Reading)
		}
	}
	return m
}

var gpuNumber = text.Pattern(`(?i)(?:sm|cc|compute|arch|[_/-])_?(\d{2,3})[af]?(?:[_./-]|$)`)

// gpuIn returns the last architecture that a name has, or zero.
func gpuIn(name string) (gpu archdb.Capability) {
	name = cudaMark().ReplaceAllString(strings.ReplaceAll(name, "x86_64", ""), "")
	for _, m := range gpuNumber().FindAllStringSubmatch(name, -1) {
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

// namesCUDA reports whether a file's name, or its folder's, has any CUDA version.
func namesCUDA(at files.Location) bool { return cudaMark().MatchString(endOf(at)) }

// isNamedFor reports whether a file's name, or its folder's, has a CUDA version or that version's major.
func isNamedFor(at files.Location, v archdb.CUDA) bool {
	marks := cudaMark().FindAllStringSubmatch(endOf(at), -1)
	if len(marks) == 0 {
		return false
	}
	major, minor := marks[len(marks)-1][1], marks[len(marks)-1][2]
	if minor == "" {
		return strconv.Itoa(v.Major()) == major
	}
	return v.String() == major+"."+minor
}
