package trim

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
)

// token is a word at a place. Its mate is the other end of a bracket.
type token struct {
	word       word
	start, end int32
	mate       int32
}

// directive is a line that starts with "#".
type directive struct {
	start, end int32 // without the newline
	next       int   // the token after it
	kind       directiveKind

	// Of a line marker:
	file   *file
	line   int
	system bool
}

type directiveKind uint8

const (
	marker   directiveKind = iota
	state                  // a pragma that holds from there on
	attached               // a pragma about the next statement or declaration
	unknown
)

var pragmas = map[directiveKind][]string{
	state: {"GCC diagnostic", "GCC visibility", "GCC system_header", "GCC push_options", "GCC pop_options", "GCC optimize", "GCC target",
		"clang diagnostic", "nv_diag", "diag_", "pack", "push", "pop", "once", "warning", "STDC"},
	attached: {"unroll", "nounroll", "nv_exec_check_disable", "hd_warning_disable", "GCC unroll", "GCC ivdep", "ivdep", "clang loop",
		"omp parallel", "omp for", "omp simd", "omp atomic", "omp critical"},
}

// source is a preprocessed file, as tokens.
type source struct {
	text       []byte
	tokens     []token
	directives []directive
	vocabulary map[string]word
	words      word // how many there are
	origins    origins
}

var (
	errBrackets = errors.New("its brackets do not match")
	errUnended  = errors.New("a string or a comment in it does not end")
)

func lex(text []byte, isVendors func(header string) bool) (*source, error) {
	if len(text) >= math.MaxInt32 {
		return nil, errors.New("it is too large")
	}
	s := &source{text: text, tokens: make([]token, 0, len(text)/6), vocabulary: map[string]word{}, words: firstName, origins: origins{isVendors: isVendors}}
	for w, spellings := range keywords {
		for spelling := range strings.FieldsSeq(spellings) {
			s.vocabulary[spelling] = w
		}
	}
	var open []int32
	for i, fresh := 0, true; i < len(text); {
		switch c := text[i]; {
		case c == '\n':
			i, fresh = i+1, true
		case c <= ' ':
			i++
		case c == '#' && fresh:
			i = s.directive(i)
		case c == '/' && s.has(i, "//"):
			i = s.lineEnd(i)
		case c == '/' && s.has(i, "/*"):
			i = s.past(i+2, "*/")
			if i < 0 {
				return nil, errUnended
			}
		default:
			w, end, err := s.token(i)
			if err != nil {
				return nil, err
			}
			t, n := token{word: w, start: int32(i), end: int32(end)}, int32(len(s.tokens))
			switch w {
			case openParen, openSquare, openBrace:
				open = append(open, n)
			case closeParen, closeSquare, closeBrace:
				if len(open) == 0 || s.tokens[open[len(open)-1]].word != w-1 {
					return nil, errBrackets
				}
				t.mate, open = open[len(open)-1], open[:len(open)-1]
				s.tokens[t.mate].mate = n
			}
			s.tokens, i, fresh = append(s.tokens, t), end, false
		}
	}
	if len(open) > 0 {
		return nil, errBrackets
	}
	return s, nil
}

func (s *source) has(i int, prefix string) bool {
	return len(s.text)-i >= len(prefix) && string(s.text[i:i+len(prefix)]) == prefix
}

// past returns the place after the next occurrence of an ending, or -1.
func (s *source) past(i int, ending string) int {
	n := bytes.Index(s.text[i:], []byte(ending))
	if n < 0 {
		return -1
	}
	return i + n + len(ending)
}

func (s *source) lineEnd(i int) int {
	if n := bytes.IndexByte(s.text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(s.text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func inName(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || isDigit(c) || c == '$' || c == '\\' || c >= 0x80
}

// punctuators are tried in order. A ">" stands alone, as two of them may close two templates.
var punctuators = [128][]struct {
	spelling string
	word     word
}{
	'(': {{"(", openParen}}, ')': {{")", closeParen}}, '[': {{"[", openSquare}}, ']': {{"]", closeSquare}},
	'{': {{"{", openBrace}}, '}': {{"}", closeBrace}}, ',': {{",", comma}}, ';': {{";", semicolon}}, '~': {{"~", tilde}},
	'<': {{"<<<", launch}, {"<<", symbol}, {"<=>", symbol}, {"<=", symbol}, {"<", less}},
	'>': {{">=", symbol}, {">", greater}}, '=': {{"==", symbol}, {"=", assign}}, '!': {{"!=", symbol}},
	':': {{"::", scope}, {":", colon}}, '-': {{"->", arrow}, {"--", symbol}},
	'*': {{"*", pointer}}, '&': {{"&&", logical}, {"&", pointer}}, '|': {{"||", logical}}, '.': {{"...", symbol}, {".", dot}},
}

func (s *source) token(i int) (w word, end int, err error) {
	text := s.text
	switch c := text[i]; {
	case isDigit(c):
		for end = i; end < len(text) && (inName(text[end]) || text[end] == '.' || text[end] == '\'' && end+1 < len(text) && inName(text[end+1])); {
			end++
		}
		return literal, end, nil
	case inName(c):
		for end = i; end < len(text) && inName(text[end]); {
			end++
		}
		if end < len(text) && text[end] == '"' {
			if prefix := string(text[i:end]); prefix == "R" || prefix == "LR" || prefix == "uR" || prefix == "UR" || prefix == "u8R" {
				return s.rawString(end + 1)
			}
		}
		w, known := s.vocabulary[string(text[i:end])]
		if !known {
			w, s.words = s.words, s.words+1
			s.vocabulary[string(text[i:end])] = w
		}
		return w, end, nil
	case c == '"' || c == '\'':
		for end = i + 1; end < len(text) && text[end] != '\n'; end++ {
			switch text[end] {
			case '\\':
				end++
			case c:
				return literal, end + 1, nil
			}
		}
		return 0, 0, errUnended
	case c == '<' && s.has(i, "<%"), c == '<' && s.has(i, "<:") && !s.has(i, "<::"):
		return 0, 0, errors.New("it spells brackets as digraphs")
	default:
		for _, p := range punctuators[c] {
			if s.has(i, p.spelling) {
				return p.word, i + len(p.spelling), nil
			}
		}
		return symbol, i + 1, nil
	}
}

func (s *source) rawString(i int) (word, int, error) {
	if body := s.past(i, "("); body > 0 {
		if end := s.past(body, ")"+string(s.text[i:body-1])+`"`); end > 0 {
			return literal, end, nil
		}
	}
	return 0, 0, errUnended
}

// directive reads a line that starts with "#", and returns its end.
func (s *source) directive(i int) int {
	end := s.lineEnd(i)
	d := directive{start: int32(i), end: int32(end), next: len(s.tokens), kind: unknown}
	rest := bytes.TrimSpace(s.text[i+1 : end])
	if pragma, ok := bytes.CutPrefix(rest, []byte("pragma ")); ok {
		for kind, prefixes := range pragmas {
			for _, prefix := range prefixes {
				if bytes.HasPrefix(bytes.TrimSpace(pragma), []byte(prefix)) {
					d.kind = kind
				}
			}
		}
	} else if number, name, ok := bytes.Cut(rest, []byte(` "`)); ok {
		quote := bytes.LastIndexByte(name, '"')
		if line, err := strconv.Atoi(string(number)); err == nil && quote >= 0 {
			flags := name[quote+1:]
			d.kind, d.line, d.system = marker, line, bytes.ContainsRune(flags, '3')
			d.file = s.origins.file(name[:quote], d.system && bytes.ContainsRune(flags, '1'))
		}
	}
	s.directives = append(s.directives, d)
	return end
}

// at is the word of a token, which may be out of range.
func (s *source) at(i int) word {
	if i < 0 || i >= len(s.tokens) {
		return semicolon
	}
	return s.tokens[i].word
}

// after steps over a token, or over all that a bracket holds.
func (s *source) after(i int) int {
	if w := s.at(i); w == openParen || w == openSquare || w == openBrace {
		return int(s.tokens[i].mate) + 1
	}
	return i + 1
}

// named returns the words of those names that the source has.
func (s *source) named(names string) []word {
	var words []word
	for name := range strings.FieldsSeq(names) {
		if w, ok := s.vocabulary[name]; ok {
			words = append(words, w)
		}
	}
	return words
}

// angles returns the token after the ">" that closes the "<" at i, or 0 if that is no template's.
func (s *source) angles(i, limit int) int {
	for depth := 0; i < limit; i = s.after(i) {
		switch s.at(i) {
		case less:
			if before := s.at(i - 1); before >= firstName || before == kwTemplate || depth == 0 {
				depth++
			}
		case greater:
			if depth--; depth == 0 {
				return i + 1
			}
		case semicolon:
			return 0
		case openBrace: // T{} may be an argument, but a function's body means that a "<" was a comparison
			if next := s.at(s.after(i)); next >= kwNamespace || next == openSquare || next == tilde {
				return 0
			}
		}
	}
	return 0
}
