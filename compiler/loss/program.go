package loss

import (
	"slices"
	"strconv"

	"archc/internal/fatbin"
)

// program is a function with the body of each function that it calls in the call's place, as steps on numbered values.
// So a helper counts the same whether or not the compiler has inlined it.
type program struct {
	steps   []step
	symbols map[value]symbol // the values that stand for an address
	values  int              // how many there are
	texts   []string         // the string literals that it names
}

// value is a register or a variable, of one call of a function. Zero is none.
type value int

// symbol is a variable or a parameter.
type symbol struct {
	space space
	input string // how both sides of a comparison name it; empty if it is no input
}

// step is an instruction, as what it computes from what.
type step struct {
	instruction
	condition value     // of the instruction's guard
	values    [][]value // by operand, and then by lane
	next      []int     // the steps that may follow
	isOpaque  bool      // a call of code that is not at hand
	complaint complaint
}

// complaint is the way in which a step reports an error, if it does.
type complaint string

const (
	trap       complaint = "trap"
	breakpoint complaint = "brkpt"
	assertion  complaint = "__assertfail"
	printing   complaint = "vprintf"
)

// ends reports whether the complaint ends the kernel, as a breakpoint does without a debugger.
func (c complaint) ends() bool { return c != "" && c != printing }

// maxSteps bounds the copying of bodies. Beyond it, a call counts as one of unknown code.
const maxSteps = 500_000

// frame is one call of a function, while its body is copied.
type frame struct {
	*program
	function *function
	caller   *frame
	names    map[string]value
	globals  map[string]value
}

func programOf(f *function) *program {
	p := &program{symbols: map[value]symbol{}}
	top := &frame{program: p, function: f, names: map[string]value{}, globals: map[string]value{}}
	for i, name := range f.parameters {
		top.names[name] = p.newSymbol(symbol{outside, "parameter " + strconv.Itoa(i)})
	}
	for _, name := range f.results {
		top.names[name] = p.newSymbol(symbol{space: outside})
	}
	top.copyBody()
	return p
}

func (p *program) newValue() value {
	p.values++
	return value(p.values)
}

func (p *program) newSymbol(s symbol) value {
	v := p.newValue()
	p.symbols[v] = s
	return v
}

func (f *frame) valueOf(name string) value {
	if v, isKnown := f.names[name]; isKnown || name == "" {
		return v
	}
	if space, isOwn := f.function.parsed().variables[name]; isOwn {
		f.names[name] = f.newSymbol(symbol{space: space})
	} else if variable, isGlobal := f.function.module.variables[name]; isGlobal {
		f.names[name] = f.global(name, variable)
	} else {
		f.names[name] = f.newValue()
	}
	return f.names[name]
}

// global returns the value of a module's variable. A variable with an initialiser is a table, which a fallback may not
// need, and so is no input.
func (f *frame) global(name string, v variable) value {
	if f.globals[name] == 0 {
		s := symbol{space: v.space}
		if v.space == outside && !v.isInitialised {
			s.input = "variable " + fatbin.StableName(name)
		}
		if v.text != "" {
			f.texts = append(f.texts, v.text)
		}
		f.globals[name] = f.newSymbol(s)
	}
	return f.globals[name]
}

// copyBody appends the function's steps. Where it returns, the program goes on with the step that is appended next.
func (f *frame) copyBody() {
	code := f.function.parsed()
	stepAt := make([]int, len(code.instructions)+1)
	for i, in := range code.instructions {
		stepAt[i] = len(f.steps)
		f.steps = append(f.steps, f.stepOf(in))
		if in.is("call") {
			f.call(&f.steps[stepAt[i]])
		}
	}
	end := len(f.steps)
	stepAt[len(code.instructions)] = end
	for i, in := range code.instructions {
		s := &f.steps[stepAt[i]]
		switch {
		case s.complaint.ends(), in.is("exit"):
		case in.is("ret"):
			s.next = []int{end}
		case in.is("bra") && len(in.operands) > 0 && len(in.operands[0].names) > 0:
			s.next = []int{stepAt[code.labels[in.operands[0].names[0]]]}
		case in.is("brx"): // through a table, so to any label
			for _, label := range code.labels {
				s.next = append(s.next, stepAt[label])
			}
		default:
			s.next = []int{stepAt[i] + 1}
		}
		if in.guard != "" {
			s.next = append(s.next, stepAt[i+1])
		}
	}
}

func (f *frame) stepOf(in instruction) step {
	s := step{instruction: in, condition: f.valueOf(in.guard), values: make([][]value, len(in.operands))}
	if in.is(string(trap), string(breakpoint)) {
		s.complaint = complaint(in.operation[0])
	}
	for i, o := range in.operands {
		for _, name := range o.names {
			s.values[i] = append(s.values[i], f.valueOf(name))
		}
	}
	return s
}

// call follows the step that was just appended, `call (RESULTS), NAME, (ARGUMENTS)`, with the body that it calls.
func (f *frame) call(s *step) {
	at := slices.IndexFunc(s.operands, func(o operand) bool { return !o.isList && len(o.names) > 0 })
	if at < 0 {
		s.isOpaque = true
		return
	}
	name := s.operands[at].names[0]
	if c := complaint(name); c == assertion || c == printing {
		s.complaint = c
		return
	}
	callee := f.function.module.byName[name]
	if callee == nil || f.isIn(callee) || len(f.steps) > maxSteps {
		s.isOpaque = true
		return
	}
	inner := &frame{program: f.program, function: callee, caller: f, names: map[string]value{}, globals: f.globals}
	inner.bind(callee.results, slices.Concat(s.values[:at]...))
	inner.bind(callee.parameters, slices.Concat(s.values[at+1:]...))
	inner.copyBody()
}

func (f *frame) bind(names []string, values []value) {
	for i := range min(len(names), len(values)) {
		f.names[names[i]] = values[i]
	}
}

// isIn reports whether a call of a function would be recursion.
func (f *frame) isIn(callee *function) bool {
	for f != nil && f.function != callee {
		f = f.caller
	}
	return f != nil
}

// reachable marks the steps that a thread can come to. Nothing follows a trap.
func (p *program) reachable() []bool {
	isReached := make([]bool, len(p.steps))
	for pending := []int{0}; len(pending) > 0; {
		i := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if i < len(p.steps) && !isReached[i] {
			isReached[i] = true
			pending = append(pending, p.steps[i].next...)
		}
	}
	return isReached
}

// inLoops marks the steps that lie between a branch and an earlier step that it leads to. Those are every loop's, and
// a few steps that the compiler has only moved.
func (p *program) inLoops(isReached []bool) []bool {
	isInLoop := make([]bool, len(p.steps))
	earliest := len(p.steps)
	for i, s := range slices.Backward(p.steps) {
		if isReached[i] && len(s.next) > 0 {
			earliest = min(earliest, slices.Min(s.next))
		}
		isInLoop[i] = earliest <= i
	}
	return isInLoop
}
