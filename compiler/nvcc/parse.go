package nvcc

import (
	"errors"
	"fmt"
	"strings"

	"archc/internal/list"
)

// The variables whose flags nvcc reads before and after its arguments.
const (
	PrependVariable = "NVCC_PREPEND_FLAGS"
	AppendVariable  = "NVCC_APPEND_FLAGS"
)

// ErrNoValue says that a line ends where an option's value should be.
var ErrNoValue = errors.New("has no value")

// maxOptionsFiles is how many one line may open. The limit ends a file that names itself.
const maxOptionsFiles = 256

// World is what a line depends on besides its arguments.
type World struct {
	Dir      string
	Getenv   func(string) string
	ReadFile func(string) ([]byte, error)
}

// Parse reads a line as nvcc does. An error means that nvcc will refuse it too.
func Parse(args []string, w World) (*Line, error) {
	p := parser{World: w}
	before := p.part(PrependVariable, splitWords(w.Getenv(PrependVariable)))
	arguments := p.part("", list.Map(args, new(part).word))
	after := p.part(AppendVariable, splitWords(w.Getenv(AppendVariable)))
	return newLine(w.Dir, before, arguments, after), p.err
}

type parser struct {
	World
	opened int // how many options files
	err    error
}

func (p *parser) part(name string, words []word) *part {
	result := &part{name: name}
	followsUnknown := false // the last option is newer than the table, and may take a value
	for len(words) > 0 {
		o, needsValue := lookup(words[0].text)
		o.words = words[:1]
		switch {
		case needsValue && len(words) == 1:
			p.err = errors.Join(p.err, fmt.Errorf("%s %w", words[0].text, ErrNoValue))
		case needsValue:
			o.Value = words[1].text
			o.words = words[:2]
		case o.Name != Input:
		case o.Value == "", followsUnknown && kindOf(o.Value, "") == OtherInput:
			o.Name = Unknown // it is no file, but the last option's value
		}
		followsUnknown = o.Name == Unknown && strings.HasPrefix(o.Value, "-") && !strings.Contains(o.Value, "=")
		if o.Name == OptionsFile {
			o.files = p.optionsFiles(splitList(o.Value))
		}
		result.options = append(result.options, o)
		words = words[len(o.words):]
	}
	return result
}

// optionsFiles reads files up to the line's first error.
func (p *parser) optionsFiles(paths []string) []*part {
	var parts []*part
	for _, path := range paths {
		if p.err != nil {
			break
		}
		p.opened++
		switch data, err := p.ReadFile(path); {
		case err != nil:
			p.err = err
		case p.opened > maxOptionsFiles:
			p.err = fmt.Errorf("more than %d options files, the last %s", maxOptionsFiles, path)
		default:
			parts = append(parts, p.part(path, splitWords(string(data))))
		}
	}
	return parts
}

// splitList reads a value that is a list: commas separate, except within double quotes.
func splitList(value string) []string {
	quoted := false
	items := strings.FieldsFunc(value, func(r rune) bool {
		if r == '"' {
			quoted = !quoted
		}
		return r == ',' && !quoted
	})
	for i := range items {
		items[i] = strings.ReplaceAll(items[i], `"`, "")
	}
	return items
}

// word keeps its spelling, so that an edited options file says what the first did, however nvcc reads it.
type word struct {
	raw  string // as it is written
	text string // as nvcc takes it
}

const spaces = " \t\r\n"

// splitWords reads an options file or a variable. These are not shell words: double quotes group and a
// backslash escapes, but single quotes, "#" and "$" stand for themselves.
func splitWords(s string) []word {
	var words []word
	for {
		s = strings.TrimLeft(s, spaces)
		if s == "" {
			return words
		}
		w := firstWord(s)
		words = append(words, w)
		s = s[len(w.raw):]
	}
}

func firstWord(s string) word {
	var text []byte
	quoted := false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(s):
			i++
			text = append(text, s[i])
		case !quoted && strings.IndexByte(spaces, c) >= 0:
			return word{raw: s[:i], text: string(text)}
		default:
			text = append(text, c)
		}
	}
	return word{raw: s, text: string(text)}
}

// word spells a text as one word of the part. An argument needs no quotes; elsewhere this is the inverse of splitWords.
func (p *part) word(text string) word {
	w := word{raw: text, text: text}
	needsQuotes := text == "" || strings.ContainsAny(text, spaces+`"\`)
	if p.name != "" && needsQuotes {
		w.raw = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
	}
	return w
}
