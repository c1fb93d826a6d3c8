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
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '.' || c == '$' || c == '%'
}

// isName tells a word that the programmer chose from directives, numbers and punctuation.
func isName(word string) bool {
	return isWordByte(word[0]) && word[0] != '.' && (word[0] < '0' || word[0] > '9')
}

// ptxHeader reads the two directives that every PTX file starts with.
func ptxHeader(data []byte) (isa archdb.ISA, arch archdb.Arch, ok bool) {
	s := ptxScanner{data}
	if string(s.next()) != ".version" || isa.UnmarshalText(s.next()) != nil || string(s.next()) != ".target" {
		return 0, arch, false
	}
	arch, ok = archdb.ParseArch(string(s.next()))
	return isa, arch, ok
}

func parsePTX(data []byte) (*Contents, error) {
	if _, _, ok := ptxHeader(data); !ok {
		return nil, errors.New("it does not start as PTX does")
	}
	c := &Contents{}
	s := &ptxScanner{data}
	var statement []string // its words so far, outside any parentheses
	var parameters []string
	for token := s.next(); token != nil; token = s.next() {
		switch token[0] {
		case '(':
			for token != nil && token[0] != ')' {
				token = s.next()
				if token != nil && isName(string(token)) {
					parameters = append(parameters, string(token))
				}
			}
		case '{', ';':
			var effect ptxEffect
			var closed bool
			if token[0] == '{' {
				effect, closed = s.body(parameters)
				if !closed {
					return nil, errors.New("it is cut short")
				}
			}
			c.define(statement, token[0] == '{', effect, parameters != nil)
			statement, parameters = statement[:0], nil
		default:
			statement = append(statement, string(token))
		}
	}
	if slices.Contains(statement, ".entry") || slices.Contains(statement, ".func") {
		return nil, errors.New("it is cut short")
	}
	return c, nil
}

// define notes what a top-level statement defines.
func (c *Contents) define(statement []string, hasBody bool, effect ptxEffect, hasParameters bool) {
	i := slices.IndexFunc(statement, func(w string) bool { return w == ".entry" || w == ".func" || w == ".global" || w == ".const" })
	if i < 0 || slices.Contains(statement, ".extern") {
		return
	}
	j := slices.IndexFunc(statement[i:], isName)
	if j < 0 {
		return
	}
	name, after := statement[i+j], statement[i+j+1:]
	size := uint64(2) // all that matters is whether it is an array of one byte
	if len(after) > 1 && after[0] == "[" && after[1] == "1" && slices.Contains(statement, ".b8") {
		size = 1
	}
	switch {
	case statement[i] == ".entry" && hasBody:
		c.addKernel(Kernel{name, effect.isHollow(), effect.isIdle(), effect.isHollow() && effect.traps}, hasParameters)
	case statement[i] == ".func" && hasBody, statement[i] != ".entry" && statement[i] != ".func" && !isPlaceholder(name, size):
		c.Others = append(c.Others, name)
	}
}

// ptxLength returns how much of a text is PTX. Rust and Go put the next string right behind it.
func ptxLength(text []byte) int {
	s, length := &ptxScanner{text}, 0
	for token := s.next(); token != nil && (token[0] == '.' || token[0] == ';'); token = s.next() {
		for token != nil && token[0] != ';' && token[0] != '{' {
			token = s.next()
		}
		if token == nil {
			break
		}
		if token[0] == '{' {
			if _, closed := s.body(nil); !closed {
				break
			}
		}
		length = len(text) - len(s.rest)
	}
	return length
}

// body reads to the brace that closes a block, and returns what it comes to in a kernel with these parameters.
func (s *ptxScanner) body(parameters []string) (effect ptxEffect, closed bool) {
	effect = ptxEffect{parameters: parameters}
	var instruction []string
	for depth := 1; depth > 0; {
		token := s.next()
		switch {
		case token == nil:
			return effect, false
		case token[0] == '{':
			depth++
		case token[0] == '}':
			depth--
		case effect.works && effect.mayChangeMemory:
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
