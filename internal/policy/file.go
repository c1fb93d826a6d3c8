package policy

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// File is a parsed policy file.
type File struct {
	Path  string
	Layer Layer
	Rules Rules
}

const ruleKey = "rule"

// table is TOML as it was written. It is read untyped so that one value can stand for a list of one, and a
// number for its name.
type table = map[string]any

// shimPrefix starts every line that the shim prints, so a rule pasted from a build log has it too.
var shimPrefix = text.Pattern(`(?m)^[ \t]*archc:`)

// beforeQuote is where a no-break space, copied from a web page, can only be meant as a space.
var beforeQuote = text.Pattern(`(?m)^[^"'\n]+`)

// Parse reads a policy file's bytes. Errors name the line.
func Parse(path string, data []byte) (File, error) {
	source, err := sourceOf(path, data)
	if err != nil {
		return File{}, err
	}
	var top table
	if _, err := toml.Decode(source, &top); err != nil {
		if syntax, ok := errors.AsType[toml.ParseError](err); ok {
			err = fmt.Errorf("%s:%d: %s", path, syntax.Position.Line, syntax.Message)
		}
		return File{}, fix.Advise("write it as TOML, with true and false in lower case, "+
			`and with straight quotes around names: targets = ["t4", "h100"]`).Errorf("%w", err)
	}
	p := parser{path, strings.Split(source, "\n")}
	file := File{Path: path, Layer: Layer{}}
	valid := append(list.Map(settings, func(s setting) string { return string(s.key) }), ruleKey)
	err = p.each(top, valid, 0, func(key string, value any, origin string) (err error) {
		if key == ruleKey {
			file.Rules, err = p.rules(value, origin)
			return err
		}
		words, err := toWords(key, value)
		if err != nil {
			return errorAt(origin, err)
		}
		isProgram := Key(key) == KeyNVCC || Key(key) == KeyLauncher
		if isProgram && len(words) == 1 {
			words[0] = relativeTo(filepath.Dir(path), words[0])
		}
		file.Layer[Key(key)] = Value{Words: words, Origin: origin, InFile: true}
		return nil
	})
	return file, err
}

// sourceOf returns a policy file's text as it is safe to parse, without what pasting has added to it.
func sourceOf(path string, data []byte) (string, error) {
	data = text.Decode(data)
	err := text.CheckDecoded(path, data)
	if i := bytes.IndexRune(data, utf8.RuneError); i >= 0 && err == nil {
		err = fmt.Errorf("%s:%d: this is not text", path, 1+bytes.Count(data[:i], []byte("\n")))
	}
	if err != nil {
		return "", fix.Advise("save the policy as UTF-8").Errorf("%w", err)
	}
	source := shimPrefix().ReplaceAllString(string(data), "")
	source = beforeQuote().ReplaceAllStringFunc(source, strings.NewReplacer("\u00a0", " ").Replace)
	return source, checkShape(path, source)
}

// relativeTo makes a program's relative path start at the policy's folder.
func relativeTo(dir, program string) string {
	if !strings.Contains(program, "/") || filepath.IsAbs(program) {
		return program
	}
	return files.Join(dir, program)
}

// parser finds the line of each key in a policy file, for errors and origins.
type parser struct {
	path  string
	lines []string
}

// origin names a line by its index.
func (p parser) origin(line int) string { return fmt.Sprintf("%s:%d", p.path, line+1) }

// each visits a table's keys in their proper spelling, in the order written, looking from a line on.
func (p parser) each(t table, valid []string, from int, visit func(key string, value any, origin string) error) error {
	written := slices.Sorted(maps.Keys(t))
	written = written[:min(len(written), len(valid)+1)] // among so many, a key is unknown or set twice
	slices.SortStableFunc(written, func(a, b string) int { return p.lineOf(a, from) - p.lineOf(b, from) })
	seen := map[string]bool{}
	for _, name := range written {
		key := strings.NewReplacer("-", "_", " ", "_").Replace(normal(name))
		origin := p.origin(p.lineOf(name, from))
		switch {
		case seen[key]:
			return fix.Advise("keep one of them").Errorf("%s: %s is set twice", origin, key)
		case !slices.Contains(valid, key):
			return suggestKey(key, valid).Errorf("%s: unknown key %q", origin, name)
		}
		seen[key] = true
		if err := visit(key, t[name], origin); err != nil {
			return err
		}
	}
	return nil
}

func suggestKey(key string, valid []string) fix.Fix {
	if slices.ContainsFunc(settings, func(s setting) bool { return string(s.key) == key }) {
		return fix.Advise("move it above the first [[rule]]: every key below one belongs to that rule")
	}
	if slices.Contains(ruleKeys, key) {
		return fix.Advise("put a line [[rule]] above it")
	}
	return fix.Advise("did you mean %q? The keys here are %s", text.Nearest(key, valid), strings.Join(valid, ", "))
}

// lineOf finds the index of the line that sets a key or opens its table; the TOML library does not keep it.
func (p parser) lineOf(key string, from int) int {
	within := -1 // the first line that has the key further on, as an inline table does
	for i := from; i < len(p.lines); i++ {
		line := strings.TrimLeft(p.lines[i], " \t[\"'")
		rest, startsWithKey := strings.CutPrefix(line, key)
		if startsWithKey && strings.IndexAny(strings.TrimLeft(rest, " \t\"'"), "=].") == 0 {
			return i
		}
		if code, _, _ := strings.Cut(line, "#"); within < 0 && strings.Contains(code, key) {
			within = i
		}
	}
	return max(within, from)
}

// toWords writes a value, or each of a list, as the text that a variable would hold.
func toWords(key string, value any) ([]string, error) {
	switch v := value.(type) {
	case string, bool, int64:
		return []string{fmt.Sprint(v)}, nil
	case float64:
		if key == string(KeyDriver) { // 450.80 would become 450.8
			return nil, fix.Advise(`put it in quotes, as "535.104" or "cuda-12.2"`).
				Errorf("a driver's version is not a number")
		}
		s := strconv.FormatFloat(v, 'f', -1, 64)
		if !strings.Contains(s, ".") {
			s += ".0"
		}
		return []string{s}, nil
	case []any:
		all := []string{}
		for _, item := range v {
			words, err := toWords(key, item)
			if err != nil {
				return nil, err
			}
			all = append(all, words...)
		}
		return all, nil
	}
	return nil, fix.Advise(`write it as %s = "..."`, key).Errorf("%s takes a name, a number or a list of them", key)
}

// errorAt starts an error, if there is one, with the origin of the value that it is about.
func errorAt(origin string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", origin, err)
}
