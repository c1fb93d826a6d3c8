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
	hasParameters := false
	for token := s.next(); token != nil; token = s.next() {
		switch token[0] {
		case '(':
			for token != nil && token[0] != ')' {
				token = s.next()
				hasParameters = hasParameters || string(token) == ".param"
			}
		case '{', ';':
			var hollow, closed bool
			if token[0] == '{' {
				hollow, closed = s.body()
				if !closed {
					return nil, errors.New("it is cut short")
				}
			}
			c.define(statement, token[0] == '{', hollow, hasParameters)
			statement, hasParameters = statement[:0], false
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
func (c *Contents) define(statement []string, hasBody, hollow, hasParameters bool) {
	i := slices.IndexFunc(statement, func(w string) bool { return w == ".entry" || w == ".func" || w == ".global" || w == ".const" })
	if i < 0 || slices.Contains(statement, ".extern") {
		return
	}
	j := slices.IndexFunc(statement[i:], func(w string) bool { return w[0] != '.' && (w[0] < '0' || w[0] > '9') })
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
		c.addKernel(Kernel{name, hollow}, hasParameters)
	case statement[i] == ".func" && hasBody, statement[i] != ".entry" && statement[i] != ".func" && !isPlaceholder(name, size):
		c.Others = append(c.Others, name)
	}
}

// body reads to the brace that closes a block, and reports whether its instructions only return or trap.
func (s *ptxScanner) body() (hollow, closed bool) {
	hollow = true
	atStart := true // of a statement
	for depth := 1; depth > 0; {
		token := s.next()
		switch {
		case token == nil:
			return false, false
		case token[0] == '{':
			depth, atStart = depth+1, true
		case token[0] == '}':
			depth, atStart = depth-1, true
		case token[0] == ';':
			atStart = true
		case !atStart || !hollow:
		case string(token) == ".loc": // ends with its line, not with a semicolon
			_, s.rest, _ = bytes.Cut(s.rest, []byte("\n"))
		case bytes.HasPrefix(s.rest, []byte(":")): // a label
			s.rest = s.rest[1:]
		default:
			word := string(token)
			atStart, hollow = false, word[0] == '.' || word == "ret" || word == "exit" || word == "trap"
		}
	}
	return hollow, true
}
