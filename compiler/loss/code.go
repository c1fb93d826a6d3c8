package loss

import (
	"slices"
	"strconv"
	"strings"

	"archc/internal/list"
)

// code is a function's body.
type code struct {
	instructions []instruction
	labels       map[string]int   // the instruction that each stands before
	variables    map[string]space // what the body declares, registers aside
}

// instruction is `@GUARD OPERATION OPERANDS;`.
type instruction struct {
	guard     string
	operation []string // cut at its dots: ld, global, f32
	operands  []operand
}

// operand is what stands between two commas of an instruction: a name, a number, a vector or an address.
type operand struct {
	names     []string // one for each lane of a vector, and "" for a lane that is a number
	number    int64    // a whole number's value, or an address's offset
	isAddress bool
	isList    bool // in parentheses, as a call's results and arguments are
	isNonZero bool // it holds a number other than zero
}

func (in instruction) is(operations ...string) bool {
	return slices.Contains(operations, in.operation[0])
}

func (in instruction) has(modifier string) bool { return slices.Contains(in.operation[1:], modifier) }

// parsed reads the function's body, once.
func (f *function) parsed() *code {
	if f.code != nil {
		return f.code
	}
	p := bodyParser{code: &code{labels: map[string]int{}, variables: map[string]space{}}, block: &block{}}
	s := &scanner{text: f.body}
	var statement []string
	for token := s.next(); token != ""; token = s.next() {
		switch {
		case token == ".loc":
			s.skipTo("\n")
		case token == ";":
			p.add(statement)
			statement = statement[:0]
		case token == ":" && len(statement) == 1:
			p.labels[p.declare(statement[0])] = len(p.instructions)
			statement = statement[:0]
		case token == "{" && len(statement) == 0:
			p.blocks++
			p.block = &block{outer: p.block, suffix: "#" + strconv.Itoa(p.blocks)}
		case token == "}" && len(statement) == 0 && p.block.outer != nil:
			p.block = p.block.outer
		default:
			statement = append(statement, token)
		}
	}
	p.resolveNames()
	f.code = p.code
	return f.code
}

type bodyParser struct {
	*code
	block   *block   // the innermost open block
	blocks  int      // how many have been opened
	blockOf []*block // of each instruction
}

// block is a pair of braces in a body. Each call and each piece of inline assembly has one, and reuses the same names.
type block struct {
	outer  *block
	suffix string // makes its names its own
	names  []string
}

// declare notes a name in the open block, and returns a name that no other block has.
func (p *bodyParser) declare(name string) string {
	if p.block.outer != nil {
		p.block.names = append(p.block.names, name)
	}
	return name + p.block.suffix
}

func (b *block) resolve(name string) string {
	for ; b != nil; b = b.outer {
		if slices.Contains(b.names, name) {
			return name + b.suffix
		}
	}
	return name
}

// resolveNames runs last, since a branch may come before its label.
func (p *bodyParser) resolveNames() {
	for i, b := range p.blockOf {
		in := &p.instructions[i]
		in.guard = b.resolve(in.guard)
		for _, o := range in.operands {
			for lane, name := range o.names {
				o.names[lane] = b.resolve(name)
			}
		}
	}
}

func (p *bodyParser) add(statement []string) {
	switch {
	case len(statement) == 0:
	case strings.HasPrefix(statement[0], ".reg"):
		for _, name := range list.Filter(statement, isName) {
			p.declare(name)
		}
	case statement[0] == ".param":
		for _, name := range list.Filter(statement, isName) {
			p.variables[p.declare(name)] = threadOwn
		}
	case statement[0][0] == '.':
		space, names := declared(statement)
		for _, name := range names {
			p.variables[p.declare(name)] = space
		}
	default:
		p.instructions = append(p.instructions, parseInstruction(statement))
		p.blockOf = append(p.blockOf, p.block)
	}
}

func parseInstruction(words []string) instruction {
	var in instruction
	if guard := slices.IndexFunc(words, isName); words[0] == "@" && guard > 0 && guard+1 < len(words) {
		in.guard = words[guard]
		words = words[guard+1:]
	}
	in.operation = strings.Split(strings.ReplaceAll(words[0], "::", "."), ".")
	start := 1 // of the next operand
	depth := 0
	for i, word := range words {
		switch word {
		case "[", "{", "(":
			depth++
		case "]", "}", ")":
			depth--
		case ",":
			if depth == 0 && i >= start {
				in.operands = append(in.operands, parseOperand(words[start:i]))
				start = i + 1
			}
		}
	}
	if start < len(words) {
		in.operands = append(in.operands, parseOperand(words[start:]))
	}
	return in
}

func parseOperand(words []string) operand {
	o := operand{isAddress: slices.Contains(words, "["), isList: slices.Contains(words, "(")}
	for i, word := range words {
		switch {
		case isName(word):
			name, _, _ := strings.Cut(word, ".") // %tid.x, or one byte of a register
			o.names = append(o.names, name)
		case isDigit(word[0]):
			o.number, _ = strconv.ParseInt(strings.TrimSuffix(word, "U"), 0, 64)
			if i > 0 && words[i-1] == "-" {
				o.number = -o.number
			}
			isZero := word[0] == '0' && strings.Trim(word, "0fdxFDX") == "" // as in 0, 0x0 and 0f00000000
			o.isNonZero = o.isNonZero || !isZero
			if words[0] == "{" {
				o.names = append(o.names, "")
			}
		}
	}
	return o
}
