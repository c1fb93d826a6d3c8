package compiler

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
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

// input is a container in a file that a link reads.
type input struct {
	at       files.Location
	hash     fatbin.Hash // empty if the line has no use for it
	linkable bool        // it is relocatable code, for a device link
	codes    []archdb.Code
}

// inputsOf reads a link's inputs, each file once. What cannot be read is left to nvcc to report.
func (s *Shim) inputsOf(line *nvcc.Line) []input {
	if s.inputs == nil {
		s.inputs = map[string][]input{}
	}
	var all []input
	for _, name := range linkInputs(line) {
		path := line.Abs(name)
		if _, known := s.inputs[path]; !known {
			// A line that also compiles has to tell its own containers from all that it copied.
			s.inputs[path] = readInput(name, path, len(line.Sources()) > 0)
		}
		all = append(all, s.inputs[path]...)
	}
	return all
}

func readInput(name, path string, hashAll bool) []input {
	var inputs []input
	eachFile(path, func(members []string, f *fatbin.File) {
		for _, c := range f.Containers {
			in := input{at: files.Location{Path: name, Members: members}, codes: c.Codes()}
			in.linkable = !f.Linked && (f.Format != fatbin.ELF || c.Relocatable) && c.HoldsCode()
			if in.linkable || hashAll {
				in.hash, _ = c.Hash()
			}
			inputs = append(inputs, in)
		}
	})
	return inputs
}

// objects lists the relocatable code that a device link reads.
func (s *Shim) objects(line *nvcc.Line) []rewrite.Object {
	inputs := list.Filter(s.inputsOf(line), func(in input) bool { return in.linkable })
	sourceOf := s.sources(line, inputs)
	var objects []rewrite.Object
	for _, in := range inputs {
		objects = append(objects, rewrite.Object{Name: in.at.String(), Source: sourceOf(in), Codes: in.codes})
	}
	return objects
}

// sources returns a function that gives an input's source if a record has it, and else the input's own file.
func (s *Shim) sources(line *nvcc.Line, inputs []input) func(input) policy.Source {
	lookup := sync.OnceValue(func() record.Lookup {
		dirs := list.Map(inputs, func(in input) string { return filepath.Dir(line.Abs(in.at.Path)) })
		return record.Index(record.Kept(append(dirs, line.Dir)...)).Or(record.Cached)
	})
	return func(in input) policy.Source {
		entry, isRecorded := lookup()(in.hash)
		if !isRecorded {
			entry.Source = line.Abs(in.at.Path)
		}
		return entry.SourceUnder(s.Policy, line.Dir)
	}
}

// recordPrebuilt records the inputs that were built elsewhere and that a rule names by their file, so that the gate
// knows them as exempt.
func (s *Shim) recordPrebuilt(line *nvcc.Line) {
	if len(s.Policy.Rules) == 0 {
		return
	}
	for path, inputs := range s.inputs {
		file := policy.SourceAt(s.Policy.Locate(path, line.Dir))
		rules, sourceOf := s.Policy.Rules.For(file), s.sources(line, inputs)
		var entries []record.Entry
		for _, in := range inputs {
			if rules != nil && in.linkable && in.hash != "" && sourceOf(in).Path == path {
				entries = append(entries, record.Entry{Hash: in.hash, Source: path, Root: file.Root, Projects: file.Projects, Rules: rules})
			}
		}
		s.remember(line, path, entries)
	}
}

// eachFile visits a file, or each member of a static library, while it is open.
func eachFile(path string, visit func(members []string, f *fatbin.File)) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return // even opening a pipe would disturb its other end
	}
	r, closeFile, err := files.OpenRegular(path)
	if err != nil {
		return
	}
	defer closeFile()
	read := func(members []string, r *io.SectionReader) {
		if f, err := fatbin.Read(r, r.Size(), fatbin.Sections); err == nil {
			visit(members, f)
		}
	}
	head := make([]byte, 8)
	_, _ = r.ReadAt(head, 0)
	if !fatbin.IsArchive(head) {
		read(nil, r)
		return
	}
	for m, err := range fatbin.Members(r, r.Size()) {
		if err != nil {
			return
		}
		if member, closeMember, err := m.Open(path); err == nil {
			read([]string{m.Name}, member)
			closeMember()
		}
	}
}
