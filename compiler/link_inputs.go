package compiler

import (
	"io"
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

// linkedFiles lists the files that a link reads: the files on the line, and the static libraries that -l finds under
// -L. It leaves out the toolkit's own libraries, which serve every architecture that the toolkit builds.
func linkedFiles(line *nvcc.Line) []string {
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
		isRuntime := strings.HasPrefix(name, "libcudadevrt") || strings.HasPrefix(name, "libcudart")
		return isRuntime || archdb.FindLibrary(name).Chooses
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
func (c call) inputsOf(line *nvcc.Line) []input {
	var all []input
	for _, name := range linkedFiles(line) {
		path := line.Abs(name)
		if _, isKnown := c.linkInputs[path]; !isKnown {
			c.linkInputs[path] = readInputs(line, name)
		}
		all = append(all, c.linkInputs[path]...)
	}
	return all
}

// readInputs reads one of a link's files.
func readInputs(line *nvcc.Line, name string) []input {
	hashAll := len(line.Sources()) > 0 // for copiedContainers
	var inputs []input
	eachFile(line.Abs(name), func(members []string, f *fatbin.File) {
		for _, c := range f.Containers {
			in := input{at: files.Location{Path: name, Members: members}, codes: c.Codes()}
			isRelocatable := c.Relocatable || f.Format != fatbin.ELF // only an object says whether its code is
			in.linkable = isRelocatable && !f.Linked && c.HoldsCode()
			if in.linkable || hashAll {
				in.hash, _ = c.Hash()
			}
			inputs = append(inputs, in)
		}
	})
	return inputs
}

// copiedContainers returns the containers that a line which both compiles and links takes from its inputs, so that they
// can be told from the containers that it compiles.
func (c call) copiedContainers(line *nvcc.Line) map[fatbin.Hash]bool {
	copied := map[fatbin.Hash]bool{}
	if !line.Compiles() && len(line.Sources()) > 0 {
		for _, in := range c.inputsOf(line) {
			copied[in.hash] = true
		}
	}
	return copied
}

// objects lists the relocatable code that a device link reads.
func (c call) objects(line *nvcc.Line) []rewrite.Object {
	inputs := list.Filter(c.inputsOf(line), func(in input) bool { return in.linkable })
	sourceOf := c.sourceFinder(inputs)
	var objects []rewrite.Object
	for _, in := range inputs {
		objects = append(objects, rewrite.Object{Name: in.at.String(), Source: sourceOf(in), Codes: in.codes})
	}
	return objects
}

// sourceFinder returns a function that gives an input's source if a record has it, and else the input's own file.
func (c call) sourceFinder(inputs []input) func(input) policy.Place {
	line := c.asked
	lookup := sync.OnceValue(func() record.Lookup {
		dirs := list.Map(inputs, func(in input) string { return filepath.Dir(line.Abs(in.at.Path)) })
		return record.Index(record.Kept(append(dirs, line.Dir)...)).Or(record.Cached)
	})
	return func(in input) policy.Place {
		entry, isRecorded := lookup()(in.hash)
		if !isRecorded {
			entry.Source = line.Abs(in.at.Path)
		}
		return entry.SourceUnder(c.Policy, line.Dir)
	}
}

// recordPrebuilt goes through the inputs that planning a device link has read. It records each that was built elsewhere
// and that a rule names by its file, so that the gate knows it as exempt.
func (c call) recordPrebuilt() {
	if len(c.Policy.Rules) == 0 {
		return
	}
	for path, inputs := range c.linkInputs {
		file := c.Policy.Locate(path, c.asked.Dir)
		e := record.Entry{Source: path, Root: file.Root, Projects: file.Projects, Rules: c.Policy.Rules.For(file)}
		sourceOf := c.sourceFinder(inputs)
		var entries []record.Entry
		for _, in := range inputs {
			if len(e.Rules) > 0 && in.linkable && in.hash != "" && sourceOf(in).Path == path {
				e.Hash = in.hash
				entries = append(entries, e)
			}
		}
		c.remember(c.asked, path, entries)
	}
}

// eachFile visits a file, or each member of a static library, while it is open.
func eachFile(path string, visit func(members []string, f *fatbin.File)) {
	if !isRegular(path) {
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
