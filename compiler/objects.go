package compiler

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/files"
	"archc/compiler/fatbin"
	"archc/compiler/nvcc"
	"archc/compiler/record"
	"archc/compiler/rewrite"
)

// linkInputs lists the files that a link reads: those on the line, and the static libraries that -l finds
// under -L. The toolkit's own serve every architecture that it builds.
func linkInputs(line *nvcc.Line) []string {
	inputs := line.Inputs(nvcc.Object, nvcc.OtherInput)
	for _, name := range line.List(nvcc.Library) {
		for _, dir := range line.List(nvcc.LibraryPath) {
			if path := filepath.Join(dir, "lib"+name+".a"); files.Exists(line.Abs(path)) {
				inputs = append(inputs, path)
				break
			}
		}
	}
	return slices.DeleteFunc(inputs, func(path string) bool {
		name := filepath.Base(path)
		return strings.HasPrefix(name, "libcudadevrt") || strings.HasPrefix(name, "libcudart") || archdb.FindLibrary(name).Chooses
	})
}

// objects finds the relocatable code that a device link reads. What cannot be read is left to nvcc to report.
func (s *Shim) objects(line *nvcc.Line) []rewrite.Object {
	var objects []rewrite.Object
	for _, input := range linkInputs(line) {
		eachFile(line.Abs(input), func(member string, f *fatbin.File) {
			for _, c := range f.Containers {
				if f.Linked || f.Format == fatbin.ELF && !c.Relocatable || !c.HoldsCode() {
					continue
				}
				o := rewrite.Object{Name: input, Source: line.Abs(input), Codes: c.Codes()}
				if member != "" {
					o.Name += "!" + member
				}
				if hash, err := c.Hash(); err == nil {
					if e, ok := record.Cached(hash); ok {
						o.Source = e.Source
					} else if rules := s.Policy.Rules.For(o.Source); rules != nil { // built elsewhere, and exempt by its file's name
						_ = record.Put(record.Entry{Hash: hash, Source: o.Source, Rules: rules})
					}
				}
				objects = append(objects, o)
			}
		})
	}
	return objects
}

// eachFile visits a file, or each member of a static library, while it is open.
func eachFile(path string, visit func(member string, f *fatbin.File)) { visitFile(path, "", visit) }

// visitFile is given a member's name for a file of a thin library, which is then not opened as another library.
func visitFile(path, member string, visit func(string, *fatbin.File)) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	read := func(member string, r *io.SectionReader) {
		if f, err := fatbin.Read(r, r.Size(), fatbin.Sections); err == nil {
			visit(member, f)
		}
	}
	head := make([]byte, 8)
	if _, _ = file.ReadAt(head, 0); member != "" || !fatbin.IsArchive(head) {
		read(member, io.NewSectionReader(file, 0, info.Size()))
		return
	}
	for m, err := range fatbin.Members(file, info.Size()) {
		switch {
		case err != nil || m.Name == "":
		case m.Data != nil:
			read(m.Name, m.Data)
		default:
			visitFile(m.Path(path), m.Name, visit)
		}
	}
}
