package fatbin

import (
	"bytes"
	"debug/elf"
	"slices"
	"strings"
)

// Code from -G is not optimised: even an empty kernel copies its parameters, and __trap is a call. So the tests in
// hollow.go and sass.go see work in every kernel. Here a kernel is hollow if neither it nor a function that it calls
// writes to anything but its own stack. The test reads PTX, of which a cubin from -G holds a copy.

// routine is what a kernel or a function in such PTX does.
type routine struct {
	writes, reads    bool // memory beyond its own stack
	traps, complains bool
	branches         bool
	calls            []string

	stack map[string]bool // the registers that point into its stack
}

func readRoutine(body []byte) *routine {
	r := &routine{stack: map[string]bool{"%SP": true, "%SPL": true}}
	for words := range instructionsIn(body) {
		if r.add(words); r.writes {
			break
		}
	}
	return r
}

func (r *routine) add(words []string) {
	operation, _, _ := strings.Cut(words[0], ".")
	isOnStack := slices.ContainsFunc(words[1:], func(word string) bool { return r.stack[word] })
	switch {
	case operation == "trap":
		r.traps = true
	case operation == "setp":
		r.branches = true
	case operation == "call":
		r.calls = append(r.calls, callee(words))
	case mayWrite(words):
		r.writes = !r.stack[address(words)]
	case operation == "ld":
		r.reads = r.reads || !isOnStack && !strings.HasPrefix(words[0], "ld.param")
	case isOnStack && slices.Contains([]string{"mov", "add", "or", "cvta"}, operation):
		r.stack[words[1]] = true
	}
}

// callee returns the function in the words of a call, where it follows the results.
func callee(words []string) string {
	rest := words[1:]
	if len(rest) > 0 && rest[0] == "(" {
		rest = rest[slices.Index(rest, ")")+1:]
	}
	if len(rest) == 0 {
		return ""
	}
	return rest[0]
}

// address returns the register or variable in an instruction's brackets.
func address(words []string) string {
	if i := slices.Index(words, "["); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}

// routines holds the kernels and functions of a program by name.
type routines map[string]*routine

// read adds those in a PTX text.
func (all routines) read(text []byte) error {
	return eachStatement(text, func(s statement) {
		if _, name, _ := s.subject(); s.hasBody {
			all[name] = readRoutine(s.body)
		}
	})
}

// kernel judges a kernel together with all that it calls. It reports false if there is none of that name.
func (all routines) kernel(name string) (k Kernel, found bool) {
	if all[name] == nil {
		return k, false
	}
	sum := all.reachedFrom(name)
	checksItsInput := sum.reads && (sum.traps || sum.complains)
	if sum.writes || checksItsInput {
		return Kernel{Name: name}, true
	}
	return Kernel{Name: name, Hollow: true, traps: sum.traps && !sum.branches}, true
}

// reachedFrom sums up a routine and all that it calls. A function that is defined elsewhere is taken to write.
func (all routines) reachedFrom(name string) (sum routine) {
	seen := map[string]bool{}
	for todo := []string{name}; len(todo) > 0 && !sum.writes; todo = todo[1:] {
		switch next, r := todo[0], all[todo[0]]; {
		case seen[next]:
		case isComplaint(next):
			sum.complains = true
		case r == nil:
			sum.writes = true
		default:
			seen[next] = true
			todo = append(todo, r.calls...)
			sum.writes = r.writes
			sum.reads = sum.reads || r.reads
			sum.traps = sum.traps || r.traps
			sum.branches = sum.branches || r.branches
		}
	}
	return sum
}

// isDebugPTX reports whether PTX says, after its architecture, that it is for a debugger.
func isDebugPTX(text []byte) bool {
	s := ptxScanner{text}
	const wordsBefore = 4 // .version 8.8 .target sm_75
	for range wordsBefore {
		s.next()
	}
	return string(s.next()) == "debug"
}

// debugRoutines reads the PTX in a cubin from -G. It returns none for any other cubin.
func (f *cubin) debugRoutines() routines {
	if f.named(".nv_debug_info_reg_sass").kind == elf.SHT_NULL {
		return nil
	}
	all := routines{}
	for _, s := range f.startingWith(".nv_debug_ptx_txt") { // after a device link there is one for each source
		// The kernels in a text that cannot be read are judged by their SASS.
		_ = all.read(bytes.ReplaceAll(s.content, []byte{0}, []byte{'\n'}))
	}
	return all
}
