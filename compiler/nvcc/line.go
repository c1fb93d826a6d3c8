// Package nvcc holds nvcc's command line as data, and finds and describes the toolkits that run such lines.
package nvcc

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
)

// Line is everything that one call of nvcc reads as options. A Line is never changed; edits return another.
type Line struct {
	Dir string // where it runs

	before, args, after *part    // PrependVariable, the arguments, AppendVariable
	all                 []Option // the options and inputs of all three in nvcc's order, with options files opened
}

// part is one of the places that a line's options come from: its arguments, a variable or an options file.
type part struct {
	name    string // the variable, or the options file's path; empty for the arguments
	options []Option
	edited  bool
}

// Option is an option with its value, or an input.
type Option struct {
	Name  Name
	Value string

	long  Name // tells apart the options that share a Name
	words []word
	files []*part // what an options file holds
}

func newLine(dir string, before, args, after *part) *Line {
	return &Line{Dir: dir, before: before, args: args, after: after, all: appendOptions(nil, before, args, after)}
}

// appendOptions appends the options of some parts, with the contents of each options file in the place of its name.
func appendOptions(all []Option, parts ...*part) []Option {
	for _, p := range parts {
		for _, o := range p.options {
			if o.Name == OptionsFile {
				all = appendOptions(all, o.files...)
			} else {
				all = append(all, o)
			}
		}
	}
	return all
}

// Has reports whether the line has any of the options.
func (l *Line) Has(names ...Name) bool {
	return slices.ContainsFunc(l.all, func(o Option) bool { return slices.Contains(names, o.Name) })
}

// hasExactly is Has for one of the options that share a Name.
func (l *Line) hasExactly(long Name) bool {
	return slices.ContainsFunc(l.all, func(o Option) bool { return o.long == long })
}

// Values returns each value of an option.
func (l *Line) Values(name Name) []string {
	var values []string
	for _, o := range l.all {
		if o.Name == name {
			values = append(values, o.Value)
		}
	}
	return values
}

// Last returns the value of an option that counts: the last.
func (l *Line) Last(name Name) string {
	for _, o := range slices.Backward(l.all) {
		if o.Name == name {
			return o.Value
		}
	}
	return ""
}

// List returns the items of an option that takes lists.
func (l *Line) List(name Name) []string { return splitList(strings.Join(l.Values(name), ",")) }

// Abs makes a path on the line absolute.
func (l *Line) Abs(path string) string { return files.Join(l.Dir, path) }

// InputKind is what nvcc does with a file.
type InputKind int

// The kinds of input.
const (
	OtherInput InputKind = iota
	DeviceSource
	HostSource
	Object // or a library
)

// kindOf tells an input's kind. The language is the value of -x, if any, and beats the file's ending.
func kindOf(path, language string) InputKind {
	if language == "cu" {
		return DeviceSource
	}
	if language != "" {
		return HostSource
	}
	switch filepath.Ext(path) {
	case ".cu", ".cup", ".ptx":
		return DeviceSource
	case ".c", ".cc", ".cpp", ".cxx", ".i", ".ii":
		return HostSource
	case ".o", ".obj", ".a", ".lib", ".so", ".cubin", ".fatbin":
		return Object
	}
	return OtherInput
}

// Inputs returns the files of the given kinds, as written.
func (l *Line) Inputs(kinds ...InputKind) []string {
	language := l.Last(Language)
	return slices.DeleteFunc(l.Values(Input), func(path string) bool {
		return !slices.Contains(kinds, kindOf(path, language))
	})
}

// Sources returns the files that hold device code to compile, as written.
func (l *Line) Sources() []string { return l.Inputs(DeviceSource) }

// Compiles reports whether the line stops at one output for each source.
func (l *Line) Compiles() bool {
	return !l.Has(DeviceLink) && l.Has(Compile, DeviceC, DeviceW, Fatbin, CUDAOutput, Dependencies)
}

// DeviceLinks reports whether the line runs a device link, alone or inside a full link.
func (l *Line) DeviceLinks() bool {
	if l.Has(DeviceLink) {
		return true
	}
	return !l.Compiles() && !l.Has(Lib, NoDeviceLink)
}

// IsRelocatable reports whether the line's sources are compiled for a device link.
func (l *Line) IsRelocatable() bool {
	return l.Last(Relocatable) == "true" || l.Has(DeviceC, LinkTimeOpt)
}

// CompilesToLTO reports whether the line has -dlto and a source. On a line that only links, -dlto asks for no image.
func (l *Line) CompilesToLTO() bool { return l.Has(LinkTimeOpt) && len(l.Sources()) > 0 }

// Writes reports whether running the line makes its outputs.
func (l *Line) Writes() bool { return !l.Has(DryRun, Dependencies) }

// Preprocesses reports whether the line has -E.
func (l *Line) Preprocesses() bool { return l.hasExactly("preprocess") }

// StopsAtPTX reports whether the line has -ptx.
func (l *Line) StopsAtPTX() bool { return l.hasExactly("ptx") }

// StopsAtCubin reports whether the line has -cubin.
func (l *Line) StopsAtCubin() bool { return l.hasExactly("cubin") }

// SkipsSystemHeaders reports whether the line has -MMD.
func (l *Line) SkipsSystemHeaders() bool {
	return l.hasExactly("generate-nonsystem-dependencies-with-compile")
}
