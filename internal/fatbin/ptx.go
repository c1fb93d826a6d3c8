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

// effect sums up the instructions of a body, one by one.
type effect interface {
	add(words []string)
	isKnown() bool // no further instruction would change it
}

// statement is a declaration or a definition at the top level of PTX.
type statement[E effect] struct {
	words      []string // outside any parentheses
	parameters []string
	hasBody    bool
	effect     E // of the body
}

func parsePTX(data []byte) (*Contents, error) {
	c := &Contents{}
	if err := eachStatement(data, newPTXEffect, c.define); err != nil {
		return nil, err
	}
	if !isDebugPTX(data) {
		return c, nil
	}
	all := routines{}
	err := all.read(data)
	c.judgeAgain(all)
	return c, err
}

// eachStatement visits the statements of a PTX text. newEffect starts the effect of a body with some parameters.
func eachStatement[E effect](data []byte, newEffect func(parameters []string) E, visit func(statement[E])) error {
	if _, _, ok := ptxHeader(data); !ok {
		return errors.New("it does not start as PTX does")
	}
	s := &ptxScanner{data}
	var current statement[E]
	for token := s.next(); len(token) > 0; token = s.next() {
		switch token[0] {
		case '(':
			current.parameters = s.appendNames(current.parameters)
		case '{':
			current.effect = newEffect(current.parameters)
			if current.hasBody = s.body(current.effect); !current.hasBody {
				return errCutShort
			}
			fallthrough
		case ';':
			visit(current)
			current = statement[E]{words: current.words[:0]}
		default:
			current.words = append(current.words, string(token))
		}
	}
	if slices.Contains(current.words, ".entry") || slices.Contains(current.words, ".func") {
		return errCutShort
	}
	return nil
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

// subject returns the directive that says what a statement is about, that thing's name, and the words after the name.
// All are empty unless it is a kernel, a function or a variable.
func (s statement[E]) subject() (directive, name string, after []string) {
	i := slices.IndexFunc(s.words, func(w string) bool {
		return w == ".entry" || w == ".func" || w == ".global" || w == ".const"
	})
	if i < 0 {
		return "", "", nil
	}
	j := slices.IndexFunc(s.words[i:], isName)
	if j < 0 {
		return "", "", nil
	}
	return s.words[i], s.words[i+j], s.words[i+j+1:]
}

// define notes what a statement defines.
func (c *Contents) define(s statement[*ptxEffect]) {
	directive, name, after := s.subject()
	if name == "" || slices.Contains(s.words, ".extern") {
		return
	}
	size := uint64(2) // all that matters is whether it is an array of one byte
	if len(after) > 1 && after[0] == "[" && after[1] == "1" && slices.Contains(s.words, ".b8") {
		size = 1
	}
	isVariable := directive == ".global" || directive == ".const"
	switch {
	case isVariable && isPlaceholder(name, size):
	case !isVariable && !s.hasBody: // only declared
	case directive == ".entry":
		isOwn := !slices.Contains(s.words, ".visible") && !slices.Contains(s.words, ".weak")
		c.addKernel(s.effect.kernel(name), len(s.parameters) > 0, isOwn)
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
			return s.leave(1)
		}
	}
	return false
}

// body reads to the brace that closes a block, gives its instructions to an effect, and reports whether the brace came.
func (s *ptxScanner) body(e effect) (isClosed bool) {
	var instruction []string
	depth := 1
	for depth > 0 && !e.isKnown() {
		token := s.next()
		switch {
		case len(token) == 0:
			return false
		case token[0] == '{':
			depth++
		case token[0] == '}':
			depth--
		case token[0] == ';':
			e.add(instruction)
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
	return s.leave(depth)
}

// isStructure marks the bytes that open or close a block, or that start a comment or a string.
var isStructure = [256]bool{'{': true, '}': true, '/': true, '"': true}

// leave passes over the rest of some nested blocks without a look at their words, and reports whether they all close.
func (s *ptxScanner) leave(depth int) bool {
	for depth > 0 {
		i := 0
		for i < len(s.rest) && !isStructure[s.rest[i]] {
			i++
		}
		s.rest = s.rest[i:]
		switch token := s.next(); {
		case len(token) == 0:
			return false
		case token[0] == '{':
			depth++
		case token[0] == '}':
			depth--
		}
	}
	return true
}
