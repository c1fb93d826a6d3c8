package loss

import (
	"slices"
	"strconv"
	"strings"

	"archc/internal/list"
)

// operation is what a step does to values and memory. PTX has hundreds of instructions, and new ones each year, but
// they share one shape: the first operand is the result, or the address that is written, and any later address is read.
type operation struct {
	name     string
	isInLoop bool
	results  []value
	data     []value // what the results, or the bytes that are written, are made of
	control  []value // what only steers it: conditions, masks, lanes and hints
	reads    []access
	writes   []access

	isConstant bool    // some of its data is a number other than zero
	passes     []value // the values from which its results may take an address
	shift      int64   // what it adds to such an address, or anyOffset
	isBranch   bool
	isOpaque   bool // it calls code that is not at hand
}

// access is a read or a write of memory.
type access struct {
	address value
	offset  int64
	size    int64 // zero if it is not known
	space   space
}

func (a access) mayReach(s space) bool { return a.space == anySpace || a.space == s }

var (
	// hints have an address, and change no result.
	hints = []string{"prefetch", "prefetchu", "applypriority", "discard", "fence", "mbarrier", "createpolicy"}
	// exchanges take their data from one operand. The other operands say among which lanes.
	exchanges = []string{"shfl", "redux", "vote", "match"}
	// movers pass an address on as it is; shifters add to it or choose it.
	movers   = []string{"mov", "cvta", "cvt", "mapa", "shfl"}
	shifters = []string{"add", "sub", "selp", "and", "or", "xor", "min", "max"}
)

// operationsOf returns one operation for a step, or one for each lane if it loads or stores a vector.
func operationsOf(s step) []operation {
	op := operation{name: s.operation[0], control: []value{s.condition}, shift: anyOffset}
	switch {
	case s.isOpaque:
		return []operation{opaqueCall(s, op)}
	case s.is("bra", "brx", "ret", "exit", "call"), s.complaint != "":
		op.isBranch = true
		if s.is("brx") && len(s.operands) > 0 {
			op.control = append(op.control, s.values[0]...)
		}
		return []operation{op}
	case len(s.operands) == 0, s.is(hints...), slices.ContainsFunc(hints, s.has):
		return nil
	}
	op.readOperands(s)
	if s.is("ld", "ldu", "st") {
		return op.byLane(s)
	}
	if s.is("wgmma", "tcgen05") { // they read shared memory through descriptors, and add to their results
		op.reads = append(op.reads, access{space: shared})
		op.data = append(op.data, op.results...)
	}
	if s.is("atom", "red") {
		op.reads = slices.Concat(op.reads, op.writes)
		op.writes = op.reads
	}
	op.notePassing(s)
	return []operation{op}
}

func (op *operation) readOperands(s step) {
	spaces := s.spaces()
	for i, o := range s.operands {
		values := s.values[i]
		switch {
		case o.isAddress:
			a := access{offset: o.number}
			if len(spaces) > 0 {
				a.space = spaces[0]
				spaces = spaces[1:]
			}
			if len(values) > 0 { // a texture's coordinates follow its handle
				a.address = values[0]
				op.control = append(op.control, values[1:]...)
			}
			if i == 0 {
				op.writes = append(op.writes, a)
			} else {
				op.reads = append(op.reads, a)
			}
		case i == 0:
			op.results = values
		case s.isData(i):
			op.data = append(op.data, values...)
			op.isConstant = op.isConstant || o.isNonZero
		default:
			op.control = append(op.control, values...)
		}
	}
}

// isData reports whether an operand that is neither the first nor an address goes into the result.
func (in instruction) isData(operand int) bool {
	switch {
	case in.is("ld", "ldu", "cp"):
		return false
	case in.is(exchanges...), in.is("st", "red", "wmma") && in.operands[0].isAddress:
		return operand == 1
	case in.is("wmma"):
		return !in.has("load")
	case in.is("selp"):
		return operand < 3
	}
	return true
}

// spaces returns the space of each of an instruction's addresses, as far as it names them.
func (in instruction) spaces() []space {
	if in.is("ldmatrix", "stmatrix", "tcgen05") {
		return []space{shared, shared, shared}
	}
	var named []space
	for _, modifier := range in.operation[1:] {
		if space, ok := spaces[modifier]; ok {
			named = append(named, space)
		}
	}
	return named
}

// byLane splits a plain load or store, so that each field of a struct is followed by itself.
func (op operation) byLane(s step) []operation {
	size := s.laneSize()
	lanes := make([]operation, max(1, len(op.results), len(op.data)))
	for i := range lanes {
		atLane := func(a access) access {
			a.offset += int64(i) * size
			a.size = size
			return a
		}
		lane := op
		lane.reads, lane.writes = list.Map(op.reads, atLane), list.Map(op.writes, atLane)
		lane.results, lane.data = laneOf(op.results, i), laneOf(op.data, i)
		lanes[i] = lane
	}
	return lanes
}

// laneOf returns the value in one lane of a vector, or none if the vector is shorter.
func laneOf(vector []value, lane int) []value {
	if lane >= len(vector) {
		return nil
	}
	return vector[lane : lane+1]
}

// laneSize returns the bytes in one lane of a load or store, from its type: 4 for f32.
func (in instruction) laneSize() int64 {
	for _, modifier := range slices.Backward(in.operation) {
		if bits, err := strconv.Atoi(strings.TrimLeft(modifier, "busf")); err == nil {
			return int64(bits / 8)
		}
	}
	return 0
}

// notePassing says from which operands the result may take an address.
func (op *operation) notePassing(s step) {
	last := s.operands[len(s.operands)-1]
	switch {
	case s.is(movers...):
		op.passes, op.shift = op.data, 0
		if s.is("mov") && len(last.names) == 1 {
			op.shift = last.number // as in `mov %rd1, table+8`
		}
	case s.is("add", "or") && len(last.names) == 0: // the compiler writes `or` for a field of an aligned struct
		op.passes, op.shift = op.data, last.number
	case s.is(shifters...):
		op.passes = op.data
	case s.is("mad"):
		op.passes = s.values[len(s.values)-1]
	}
}

// opaqueCall may do anything with its arguments, which lie in variables of the call's own.
func opaqueCall(s step, op operation) operation {
	op.isOpaque = true
	isPastCallee := false // the results come before the callee, and the arguments after it
	for i, o := range s.operands {
		isPastCallee = isPastCallee || !o.isList
		for _, v := range s.values[i] {
			switch whole := (access{address: v, space: threadOwn}); {
			case !o.isList:
				op.control = append(op.control, v)
			case isPastCallee:
				op.reads = append(op.reads, whole)
			default:
				op.writes = append(op.writes, whole)
			}
		}
	}
	return op
}

// computes reports whether an operation makes new data, where others only move or convert it.
func (op operation) computes() bool {
	onlyMoves := slices.Contains([]string{"mov", "cvt", "cvta", "prmt", "selp"}, op.name)
	return len(op.results) > 0 && len(op.data) > 0 && !onlyMoves
}

func (op operation) usesTensorCores() bool {
	return slices.Contains([]string{"mma", "wmma", "wgmma"}, op.name)
}
