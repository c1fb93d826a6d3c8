package fatbin

import (
	"bytes"
	"errors"
	"iter"
	"slices"

	"archc/archdb"
)

// ptxScanner yields PTX's words and the punctuation that gives it structure, without comments and strings.
type ptxScanner struct{ rest []byte }

// byteClass is what a byte does in PTX.
type byteClass byte

const (
	spaceByte       byteClass = iota // or an operator, which does not matter here
	wordByte                         // of a name, a number or a directive
	punctuationByte                  // a token by itself
	braceByte                        // also a token by itself
	quotingByte                      // it may start a comment or a string
)

var byteClasses = func() (classes [256]byteClass) {
	for class, members := range map[byteClass]string{
		wordByte:        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$%",
		punctuationByte: "();:=[]", braceByte: "{}", quotingByte: `/"`,
	} {
		for _, c := range []byte(members) {
			classes[c] = class
		}
	}
	return classes
}()

// next returns a token, which is empty at the end of the text.
func (s *ptxScanner) next() []byte {
	for len(s.rest) > 0 {
		switch byteClasses[s.rest[0]] {
		case spaceByte:
			s.rest = s.rest[1:]
		case wordByte:
			n := 1
			for n < len(s.rest) && isWordByte(s.rest[n]) {
				n++
			}
			return s.take(n)
		case quotingByte:
			s.skipQuoted()
		default:
			return s.take(1)
		}
	}
	return nil
}

// skipQuoted passes over a comment, a string, or a slash that starts neither.
func (s *ptxScanner) skipQuoted() {
	switch {
	case bytes.HasPrefix(s.rest, []byte("//")):
		_, s.rest, _ = bytes.Cut(s.rest, []byte("\n"))
	case bytes.HasPrefix(s.rest, []byte("/*")):
		_, s.rest, _ = bytes.Cut(s.rest[2:], []byte("*/"))
	case s.rest[0] == '"':
		_, s.rest, _ = bytes.Cut(s.rest[1:], []byte(`"`))
	default:
		s.rest = s.rest[1:]
	}
}

func (s *ptxScanner) take(n int) []byte {
	token := s.rest[:n]
	s.rest = s.rest[n:]
	return token
}

func isWordByte(c byte) bool { return byteClasses[c] == wordByte }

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
	body       []byte
}

func parsePTX(data []byte) (*Contents, error) {
	c := &Contents{}
	if err := eachStatement(data, c.define); err != nil {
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

// eachStatement visits the statements of a PTX text.
func eachStatement(data []byte, visit func(statement)) error {
	if _, _, ok := ptxHeader(data); !ok {
		return errors.New("it does not start as PTX does")
	}
	s := &ptxScanner{data}
	var current statement
	for token := s.next(); len(token) > 0; token = s.next() {
		switch token[0] {
		case '(':
			current.parameters = s.appendNames(current.parameters)
		case '{':
			if current.body, current.hasBody = s.body(); !current.hasBody {
				return errCutShort
			}
			fallthrough
		case ';':
			visit(current)
			current = statement{words: current.words[:0]}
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
func (s statement) subject() (directive, name string, after []string) {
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
func (c *Contents) define(s statement) {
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
		c.addKernel(effectOfPTX(s.body, s.parameters).kernel(name), len(s.parameters) > 0, isOwn)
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
			_, isClosed := s.body()
			return isClosed
		}
	}
	return false
}

// body reads to the brace that closes a block, and returns what lies before it.
func (s *ptxScanner) body() (text []byte, isClosed bool) {
	start := s.rest
	for depth := 1; depth > 0; {
		i := 0
		for i < len(s.rest) && byteClasses[s.rest[i]] < braceByte {
			i++
		}
		switch s.rest = s.rest[i:]; {
		case len(s.rest) == 0:
			return nil, false
		case s.rest[0] == '{':
			depth++
			s.rest = s.rest[1:]
		case s.rest[0] == '}':
			depth--
			s.rest = s.rest[1:]
		default:
			s.skipQuoted()
		}
	}
	return start[:len(start)-len(s.rest)-1], true
}

// instructionsIn yields the words of each instruction in a body. They last only until the next.
func instructionsIn(body []byte) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		s := ptxScanner{body}
		var words []string
		for token := s.next(); len(token) > 0; token = s.next() {
			switch isFirst := len(words) == 0; {
			case token[0] == '{', token[0] == '}', token[0] == ';' && isFirst:
			case token[0] == ';':
				if !yield(words) {
					return
				}
				words = words[:0]
			case string(token) == ".loc": // ends with its line, not with a semicolon
				_, s.rest, _ = bytes.Cut(s.rest, []byte("\n"))
			case isFirst && bytes.HasPrefix(s.rest, []byte(":")): // a label
				s.rest = s.rest[1:]
			case isFirst && token[0] == '%': // a condition
			default:
				words = append(words, string(token))
			}
		}
	}
}
