package nvcc

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// Without removes options, wherever they came from.
func (l *Line) Without(names ...Name) *Line {
	return l.Replace(func(o Option) ([]string, bool) { return nil, slices.Contains(names, o.Name) })
}

// With adds arguments after the line's own.
func (l *Line) With(args ...string) *Line {
	edited := *l
	edited.args = &part{options: slices.Concat(l.args.options, parseWords(literalWords(args)))}
	return edited.indexed()
}

// Prepend adds arguments before the line's own.
func (l *Line) Prepend(args ...string) *Line {
	edited := *l
	edited.args = &part{options: slices.Concat(parseWords(literalWords(args)), l.args.options)}
	return edited.indexed()
}

// Replace puts words, which may be none, in the place of each option that change accepts.
func (l *Line) Replace(change func(Option) (words []string, ok bool)) *Line {
	edited := Line{Dir: l.Dir, before: l.before.replace(change), args: l.args.replace(change), after: l.after.replace(change)}
	return edited.indexed()
}

func parseWords(words []word) []Option { return new(parser).part("", words).options }

func (p *part) replace(change func(Option) ([]string, bool)) *part {
	result := &part{name: p.name, edited: p.edited}
	for _, o := range p.options {
		if o.Name == OptionsFile {
			o.files = slices.Clone(o.files)
			for i, f := range o.files {
				o.files[i] = f.replace(change)
				result.edited = result.edited || o.files[i].edited
			}
		} else if args, ok := change(o); ok {
			words := literalWords(args)
			for i := range words {
				if p.name != "" {
					words[i].raw = quoteWord(words[i].text)
				}
			}
			result.options, result.edited = append(result.options, parseWords(words)...), true
			continue
		}
		result.options = append(result.options, o)
	}
	return result
}

// Command is a line written out.
type Command struct {
	Args  []string
	Env   map[string]string // the variables that changed
	Files map[string]string // edited copies of options files, by path
}

// Command writes the line out. The user's options files are never changed: an edited one is copied under
// dir, named after its contents.
func (l *Line) Command(dir string) Command {
	c := Command{Env: map[string]string{}, Files: map[string]string{}}
	c.Args = c.write(l.args, dir)
	for _, p := range []*part{l.before, l.after} {
		if p.edited {
			c.Env[p.name] = strings.Join(c.write(p, dir), " ")
		}
	}
	return c
}

func (c Command) write(p *part, dir string) []string {
	var words []string
	for _, o := range p.options {
		if !slices.ContainsFunc(o.files, func(f *part) bool { return f.edited }) {
			words = append(words, o.raw...)
			continue
		}
		for _, f := range o.files {
			path := f.name
			if f.edited {
				content := strings.Join(c.write(f, dir), " ") + "\n"
				if content == "\n" {
					continue
				}
				path = filepath.Join(dir, files.Key(content)+".rsp")
				c.Files[path] = content
			}
			if p.name != "" {
				path = quoteWord(path)
			}
			words = append(words, "--options-file", path)
		}
	}
	return words
}

// Flags returns the flags that the two variables add, which are not among the arguments.
func (l *Line) Flags() string {
	hidden := Line{before: l.before, args: &part{}, after: l.after}
	return strings.Join(list.Map(hidden.indexed().all, func(o Option) string { return strings.Join(o.raw, " ") }), " ")
}

// Words returns all that the line says as plain arguments, with those of its variables and options files.
func (l *Line) Words() []string {
	var words []string
	for _, o := range l.all {
		words = append(words, o.words...)
	}
	return words
}

// Only returns the line with one of its inputs.
func (l *Line) Only(input string) *Line {
	return l.Replace(func(o Option) ([]string, bool) { return nil, o.Name == Input && o.Value != input })
}

// Split returns lines that together do what this one does, with each source compiled by itself. Objects for
// a link go under dir.
func (l *Line) Split(dir string) []*Line {
	var lines []*Line
	objects := map[string]string{}
	for i, source := range l.Inputs(DeviceSource, HostSource) {
		one := l.Only(source)
		if !l.Compiles() {
			objects[source] = filepath.Join(dir, fmt.Sprintf("%d_%s.o", i, withoutExt(filepath.Base(source))))
			one = one.Without(Output, OutputDir, Link, Lib, Run, DeviceLink, Fatbin).With("-c", "-o", objects[source])
			if depfiles := l.DependencyFiles(); depfiles != nil && !l.Has(DependencyName) {
				one = one.Without(DependencyFile).With("-MF", depfiles[0], "-MT", cmp.Or(l.Last(Output), "a.out"))
			}
		}
		lines = append(lines, one)
	}
	if l.Compiles() {
		return lines
	}
	return append(lines, l.Without(Language, AlsoDepend, DependencyFile, DependencyName).Replace(func(o Option) ([]string, bool) {
		object, ok := objects[o.Value]
		return []string{object}, ok && o.Name == Input
	}))
}
