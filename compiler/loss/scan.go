package loss

import "strings"

// scanner yields PTX's words and punctuation, without its comments and strings.
type scanner struct {
	text string
	at   int
}

// next returns "" at the end.
func (s *scanner) next() string {
	for s.at < len(s.text) {
		start := s.at
		c := s.text[start]
		s.at++
		switch {
		case c <= ' ': // white space
		case c == '"':
			s.skipTo(`"`)
		case c == '/' && s.isAt("/"):
			s.skipTo("\n")
		case c == '/' && s.isAt("*"):
			s.skipTo("*/")
		case isWordByte(c):
			s.skipWord()
			return s.text[start:s.at]
		default:
			return s.text[start:s.at]
		}
	}
	return ""
}

func (s *scanner) isAt(prefix string) bool { return strings.HasPrefix(s.text[s.at:], prefix) }

// skipWord also takes the "::" of an operation such as ld.shared::cta.
func (s *scanner) skipWord() {
	for s.at < len(s.text) {
		switch {
		case isWordByte(s.text[s.at]):
			s.at++
		case s.isAt("::"):
			s.at += 2
		default:
			return
		}
	}
}

// skipTo moves behind the next end, and returns what came before it.
func (s *scanner) skipTo(end string) string {
	skipped, rest, _ := strings.Cut(s.text[s.at:], end)
	s.at = len(s.text) - len(rest)
	return skipped
}

// skipBlock moves behind the brace that closes the one just read, and reports whether there is one.
func (s *scanner) skipBlock() bool {
	for depth := 1; depth > 0; {
		switch s.next() {
		case "":
			return false
		case "{":
			depth++
		case "}":
			depth--
		}
	}
	return true
}

func isWordByte(c byte) bool {
	lower := c | 0x20
	isLetter := 'a' <= lower && lower <= 'z'
	return isLetter || isDigit(c) || c == '_' || c == '.' || c == '$' || c == '%'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isName tells a register, a variable, a label or a function from directives, numbers and punctuation.
func isName(word string) bool { return isWordByte(word[0]) && word[0] != '.' && !isDigit(word[0]) }
