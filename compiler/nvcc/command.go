package nvcc

import (
	"path/filepath"
	"strings"

	"archc/internal/files"
)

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
	for _, variable := range []*part{l.before, l.after} {
		if variable.edited {
			c.Env[variable.name] = strings.Join(c.write(variable, dir), " ")
		}
	}
	return c
}

// write returns a part's words, and adds the edited options files that they name to the command.
func (c Command) write(p *part, dir string) []string {
	var words []string
	for _, o := range p.options {
		if !o.hasEditedFile() {
			words = o.appendRaw(words)
			continue
		}
		for _, f := range o.files {
			if path := c.writeFile(f, dir); path != "" {
				words = append(words, "--options-file", p.word(path).raw)
			}
		}
	}
	return words
}

// writeFile returns the path at which nvcc is to read an options file, or "" if edits have left nothing of it.
func (c Command) writeFile(f *part, dir string) string {
	if !f.edited {
		return f.name
	}
	content := strings.Join(c.write(f, dir), " ") + "\n"
	if content == "\n" {
		return ""
	}
	path := filepath.Join(dir, files.Key(content)+".rsp")
	c.Files[path] = content
	return path
}

// appendRaw appends the option's words as they are written.
func (o Option) appendRaw(words []string) []string {
	for _, w := range o.words {
		words = append(words, w.raw)
	}
	return words
}

// Flags returns the flags that the two variables add, which are not among the arguments.
func (l *Line) Flags() string {
	var words []string
	for _, o := range appendOptions(nil, l.before, l.after) {
		words = o.appendRaw(words)
	}
	return strings.Join(words, " ")
}

// Words returns all that the line says as plain arguments, with those of its variables and options files.
func (l *Line) Words() []string {
	var words []string
	for _, o := range l.all {
		for _, w := range o.words {
			words = append(words, w.text)
		}
	}
	return words
}
