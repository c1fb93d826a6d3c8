package fatbin

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"archc/archdb"
)

// ptxScanner yields PTX's words and the punctuation that gives it structure, without comments and strings.
type ptxScanner struct{ rest []byte }

// next returns a token, which is empty at the end of the text.
func (s *ptxScanner) next() []byte {
	for len(s.rest) > 0 {
		c := s.rest[0]
		switch {
		case bytes.HasPrefix(s.rest, []byte("//")):
			_, s.rest, _ = bytes.Cut(s.rest, []byte("\n"))
		case bytes.HasPrefix(s.rest, []byte("/*")):
			_, s.rest, _ = bytes.Cut(s.rest[2:], []byte("*/"))
		case c == '"':
			_, s.rest, _ = bytes.Cut(s.rest[1:], []byte(`"`))
		case isWordByte(c):
			n := 1
			for n < len(s.rest) && isWordByte(s.rest[n]) {
				n++
			}
			return s.take(n)
		case strings.IndexByte("{}();:=[]", c) >= 0:
			return s.take(1)
		default:
			s.rest = s.rest[1:]
		}
	}
	return nil
}

func (s *ptxScanner) take(n int) []byte {
	token := s.rest[:n]
	s.rest = s.rest[n:]
	return token
}

func isWordByte(c byte) bool {
	isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'
	return isLetter || isDigit(c) || c == '_' || c == '.' || c == '$' || c == '%'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isName tells a word that the programmer chose from directives, numbers and punctuation.
func isName(word string) bool { return isWordByte(word[0]) && word[0] != '.' && !isDigit(word[0]) }

// ptxHeader reads the two directives that every PTX file starts with.
func ptxHeader(data []byte) (isa archdb.ISA, arch archdb.Arch, ok bool) {
	s := ptxScanner{data}
	if string(s.next()) != ".version" || isa.UnmarshalText(s.next()) != nil || string(s.next()) != ".target" {
		return 0, arch, false
	}
	arch, ok = archdb.ParseArch(string(s.next()))
	return isa, arch, ok
}

var errCutShort = errors.New("it is cut short")

// statement is a declaration or a definition at the top level of PTX.
type statement struct {
	words      []string // outside any parentheses
	parameters []string
	hasBody    bool
	effect     ptxEffect // of the body
}

func parsePTX(data []byte) (*Contents, error) {
	if _, _, ok := ptxHeader(data); !ok {
		return nil, errors.New("it does not start as PTX does")
	}
	c := &Contents{}
	s := &ptxScanner{data}
	var current statement
	for token := s.next(); len(token) > 0; token = s.next() {
		switch token[0] {
		case '(':
			current.parameters = s.appendNames(current.parameters)
		case '{':
			if current.effect, current.hasBody = s.body(current.parameters); !current.hasBody {
				return nil, errCutShort
			}
			fallthrough
		case ';':
			c.define(current)
			current = statement{words: current.words[:0]}
		default:
			current.words = append(current.words, string(token))
		}
	}
	if slices.Contains(current.words, ".entry") || slices.Contains(current.words, ".func") {
		return nil, errCutShort
	}
	return c, nil
}

// appendNames reads to the closing parenthesis, and appends the names on the way.
func (s *ptxScanner) appendNames(names []string) []string {
	for token := s.next(); len(token) > 0 && token[0] != ')'; token = s.next() {
		if isName(string(token)) {
			names = append(names, string(token))
		}
	}
	return names
}

// define notes what a statement defines.
func (c *Contents) define(s statement) {
	i := slices.IndexFunc(s.words, func(w string) bool {
		return w == ".entry" || w == ".func" || w == ".global" || w == ".const"
	})
	if i < 0 || slices.Contains(s.words, ".extern") {
		return
	}
	j := slices.IndexFunc(s.words[i:], isName)
	if j < 0 {
		return
	}
	directive, name, after := s.words[i], s.words[i+j], s.words[i+j+1:]
	size := uint64(2) // all that matters is whether it is an array of one byte
	if len(after) > 1 && after[0] == "[" && after[1] == "1" && slices.Contains(s.words, ".b8") {
		size = 1
	}
	isVariable := directive == ".global" || directive == ".const"
	switch {
	case isVariable && isPlaceholder(name, size):
	case !isVariable && !s.hasBody: // only declared
	case directive == ".entry":
		c.addKernel(s.effect.kernel(name), len(s.parameters) > 0)
	default:
		c.Others = append(c.Others, name)
	}
}

// ptxLength returns how much of a text is PTX. Rust and Go put the next string right behind it.
func ptxLength(text []byte) (length int) {
	s := &ptxScanner{text}
	for s.skipStatement() {
		length = len(text) - len(s.rest)
	}
	return length
}

// skipStatement passes over a statement at the top level, and reports whether a whole statement was there.
func (s *ptxScanner) skipStatement() bool {
	token := s.next()
	if !bytes.HasPrefix(token, []byte(".")) {
		return string(token) == ";"
	}
	for ; len(token) > 0; token = s.next() {
		switch token[0] {
		case ';':
			return true
		case '{':
			_, closed := s.body(nil)
			return closed
		}
	}
	return false
}

// body reads to the brace that closes a block, and returns what it comes to in a kernel with these parameters.
func (s *ptxScanner) body(parameters []string) (effect ptxEffect, closed bool) {
	effect = ptxEffect{parameters: parameters}
	var instruction []string
	for depth := 1; depth > 0; {
		token := s.next()
		switch {
		case len(token) == 0:
			return effect, false
		case token[0] == '{':
			depth++
		case token[0] == '}':
			depth--
		case effect.works && effect.mayChangeMemory: // nothing more is to be learnt
		case token[0] == ';':
			effect.add(instruction)
			instruction = instruction[:0]
		case string(token) == ".loc": // ends with its line, not with a semicolon
			_, s.rest, _ = bytes.Cut(s.rest, []byte("\n"))
		case len(instruction) == 0 && bytes.HasPrefix(s.rest, []byte(":")): // a label
			s.rest = s.rest[1:]
		case len(instruction) == 0 && token[0] == '%': // a condition
		default:
			instruction = append(instruction, string(token))
		}
	}
	return effect, true
}
