package loss

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"archc/internal/list"
)

// Module is one PTX text, cut into its functions and variables. A function's body is read only when it is needed.
type Module struct {
	text         string
	functions    []*function // the functions that have a body, in order
	byName       map[string]*function
	byStableName map[string][]*function
	variables    map[string]variable
	mentions     map[string]int // how often the text names each function
	hasDebugInfo bool
}

// function is a kernel or a device function.
type function struct {
	module     *Module
	name       string
	isKernel   bool
	isExported bool
	results    []string
	parameters []string
	body       string // between its braces
	start, end int    // of its whole definition in the text
	bodyStart  int

	// Each is nil until it is needed.
	code       *code
	summarised *summary
}

// variable is what the module declares outside its functions.
type variable struct {
	space         space
	isInitialised bool
	text          string // if it is a string literal
}

// space is where a variable lies, or what an address points into.
type space int

const (
	anySpace  space = iota // a generic address
	outside                // global and constant memory, and a kernel's parameters: what the host gives and sees
	shared                 // a block's own
	threadOwn              // a thread's stack, and the arguments of its calls
)

var spaces = map[string]space{"global": outside, "const": outside, "shared": shared, "local": threadOwn}

var errCutShort = errors.New("the PTX is cut short")

// Parse reads a PTX text.
func Parse(text string) (*Module, error) {
	m := &Module{text: text, byName: map[string]*function{}, variables: map[string]variable{}}
	s := &scanner{text: text}
	var statement []string
	start := 0
	for token := s.next(); token != ""; token = s.next() {
		if len(statement) == 0 {
			start = s.at - len(token)
		}
		switch token {
		case ".version", ".target", ".address_size", ".file", ".loc": // these end with their line
			s.skipTo("\n")
		case ".pragma": // it may stand between a kernel's parameters and its body
			s.skipTo(";")
		case ";":
			m.declare(statement, "")
			statement = nil
		case "=":
			m.declare(statement, s.skipTo(";"))
			statement = nil
		case "{":
			bodyStart := s.at
			if !s.skipBlock() {
				return nil, errCutShort
			}
			body := text[bodyStart : s.at-1]
			m.define(statement, &function{body: body, start: start, bodyStart: bodyStart, end: s.at})
			statement = nil
		default:
			statement = append(statement, token)
		}
	}
	if len(statement) > 0 {
		return nil, errCutShort
	}
	return m, nil
}

// declare notes a variable. A statement that declares a function has no space, and is passed over.
func (m *Module) declare(statement []string, initialiser string) {
	space, names := declared(statement)
	if space == anySpace || len(names) == 0 {
		return
	}
	v := variable{space: space, isInitialised: initialiser != ""}
	if strings.Contains(names[0], "$str") {
		v.text = stringOf(initialiser)
	}
	m.variables[names[0]] = v
}

// declared returns the space that a declaration names first, and the names that follow.
func declared(statement []string) (space, []string) {
	for i, word := range statement {
		if startsFunction(word) {
			break
		}
		if space, ok := spaces[strings.TrimPrefix(word, ".")]; ok && word[0] == '.' {
			return space, list.Filter(statement[i:], isName)
		}
	}
	return anySpace, nil
}

func startsFunction(word string) bool { return word == ".entry" || word == ".func" }

// stringOf reads the bytes of an initialiser such as {110, 111}.
func stringOf(initialiser string) string {
	var text []byte
	for number := range strings.FieldsFuncSeq(initialiser, func(r rune) bool { return r < '0' || r > '9' }) {
		if b, _ := strconv.ParseUint(number, 10, 8); b != 0 {
			text = append(text, byte(b))
		}
	}
	return string(text)
}

// define notes a function from the words before its body: `.visible .func (RESULTS) NAME (PARAMETERS)`.
func (m *Module) define(header []string, f *function) {
	m.hasDebugInfo = m.hasDebugInfo || slices.Contains(header, ".debug_info")
	keyword := slices.IndexFunc(header, startsFunction)
	if keyword < 0 {
		return
	}
	f.module = m
	f.isKernel = header[keyword] == ".entry"
	f.isExported = slices.Contains(header[:keyword], ".visible")
	depth := 0
	for _, word := range header[keyword:] {
		switch {
		case word == "(":
			depth++
		case word == ")":
			depth--
		case !isName(word):
		case depth == 0 && f.name == "":
			f.name = word
		case depth > 0 && f.name == "":
			f.results = append(f.results, word)
		case depth > 0:
			f.parameters = append(f.parameters, word)
		}
	}
	m.functions = append(m.functions, f)
	m.byName[f.name] = f
}
