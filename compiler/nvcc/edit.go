package nvcc

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"archc/internal/list"
)

// Without removes options, wherever they came from.
func (l *Line) Without(names ...Name) *Line {
	return l.Replace(func(o Option) ([]string, bool) { return nil, slices.Contains(names, o.Name) })
}

// Only returns the line with one of its inputs.
func (l *Line) Only(input string) *Line {
	return l.Replace(func(o Option) ([]string, bool) { return nil, o.Name == Input && o.Value != input })
}

// With adds arguments after the line's own.
func (l *Line) With(args ...string) *Line { return l.Between(nil, args) }

// Between adds some arguments before the line's own, and some after them.
func (l *Line) Between(first, last []string) *Line {
	options := slices.Concat(l.args.parse(first), l.args.options, l.args.parse(last))
	return newLine(l.Dir, l.before, &part{options: options}, l.after)
}

// Replace puts words, which may be none, in the place of each option that change accepts.
func (l *Line) Replace(change func(Option) (words []string, ok bool)) *Line {
	return newLine(l.Dir, l.before.replace(change), l.args.replace(change), l.after.replace(change))
}

// parse reads words that are to go into the part.
func (p *part) parse(words []string) []Option {
	return new(parser).part("", list.Map(words, p.word)).options
}

func (p *part) replace(change func(Option) ([]string, bool)) *part {
	result := &part{name: p.name, edited: p.edited}
	for _, o := range p.options {
		if o.Name == OptionsFile {
			o.files = list.Map(o.files, func(f *part) *part { return f.replace(change) })
			result.edited = result.edited || o.hasEditedFile()
		} else if words, ok := change(o); ok {
			result.options = append(result.options, p.parse(words)...)
			result.edited = true
			continue
		}
		result.options = append(result.options, o)
	}
	return result
}

func (o Option) hasEditedFile() bool {
	return slices.ContainsFunc(o.files, func(f *part) bool { return f.edited })
}

// Split returns lines that together do what this one does, with each source compiled by itself. Objects for
// a link go under dir.
func (l *Line) Split(dir string) []*Line {
	sources := l.Inputs(DeviceSource, HostSource)
	if l.Compiles() {
		return list.Map(sources, l.Only)
	}
	var lines []*Line
	objects := map[string]string{} // by source
	for i, source := range sources {
		objects[source] = filepath.Join(dir, fmt.Sprintf("%d_%s.o", i, stem(source)))
		compile := l.Only(source).Without(Output, OutputDir, Link, Lib, Run, DeviceLink, Fatbin)
		compile = compile.With("-c", "-o", objects[source])
		if depfiles := l.DependencyFiles(); len(depfiles) > 0 && !l.Has(DependencyName) {
			compile = compile.Without(DependencyFile).With("-MF", depfiles[0], "-MT", cmp.Or(l.Last(Output), "a.out"))
		}
		lines = append(lines, compile)
	}
	link := l.Without(Language, AlsoDepend, DependencyFile, DependencyName).Replace(func(o Option) ([]string, bool) {
		object, ok := objects[o.Value]
		return []string{object}, ok && o.Name == Input
	})
	return append(lines, link)
}
