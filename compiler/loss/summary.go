package loss

import (
	"slices"
	"strings"
)

// path names an input in the same way for every architecture: a parameter or a variable, and then the offset of each
// pointer that leads on from there. The array behind a kernel's first parameter is {parameter 0}, {0}.
type path []hop

type hop struct {
	name   string
	offset int64
}

func (p path) then(offset int64) path { return append(slices.Clip(p), hop{offset: offset}) }

// overlaps reports whether two paths may name the same memory.
func (p path) overlaps(other path) bool {
	return slices.EqualFunc(p, other, func(a, b hop) bool {
		mayMeet := a.offset == b.offset || a.offset == anyOffset || b.offset == anyOffset
		return a.name == b.name && mayMeet
	})
}

func (p path) isParameter() bool { return len(p) == 1 && strings.HasPrefix(p[0].name, "parameter ") }

// field is some bytes of an input.
type field struct {
	in path
	span
}

func (f field) overlaps(other field) bool {
	return f.in.overlaps(other.in) && f.span.overlaps(other.span)
}

// summary is what a function does, as far as a comparison needs it.
type summary struct {
	flow      *flow
	isKernel  bool
	hasEffect bool

	fields  []field // all that it reads of its inputs on the way to an effect
	scalars []field // the parameters of which its results are made
	arrays  []path  // the memory that it reads, parameters aside
	written []path  // the memory that it writes

	readsUnknown, writesUnknown bool // it also goes through a pointer that could not be followed
	storesData                  bool // something other than zeros goes into its results
	branches                    int

	computed       map[string]int // how many operations of each name make its results
	hasConstants   bool           // a number other than zero goes into its results
	loopsOnData    bool           // it computes its results in a loop
	loopsOnTensors bool           // it does so with the tensor cores

	complaints []complaint
	texts      []string // the string literals that it names
}

func (f *function) summary() *summary {
	if f.summarised == nil {
		f.summarised = summarise(programOf(f))
		f.summarised.isKernel = f.isKernel
	}
	return f.summarised
}

func summarise(p *program) *summary {
	f := flowOf(p)
	s := &summary{flow: f, computed: map[string]int{}, texts: p.texts}
	s.hasEffect = slices.ContainsFunc(f.operations, f.hasEffect)
	for i, isReached := range p.reachable() {
		if c := p.steps[i].complaint; isReached && c != "" {
			s.complaints = appendNew(s.complaints, c)
		}
	}
	isNeeded := f.slice(func(op operation) bool { return op.isBranch || f.hasEffect(op) }, everything)
	isData := f.slice(f.hasEffect, onlyData)
	for i, op := range f.operations {
		if isNeeded[i] {
			s.noteMemory(op, isData[i])
		}
		if isData[i] {
			s.noteArithmetic(op)
			s.storesData = s.storesData || f.bringsData(op)
		}
		if op.isBranch {
			s.branches++
		}
	}
	return s
}

func (s *summary) noteMemory(op operation, isData bool) {
	if op.isOpaque {
		s.readsUnknown, s.writesUnknown = true, true
	}
	for _, a := range op.reads {
		targets := s.flow.targets(a)
		if len(targets) == 0 && a.space != shared {
			s.readsUnknown = true
		}
		if op.isOpaque { // it is taken to read what its arguments point at
			targets = s.flow.loadedPointers(access{address: a.address, offset: anyOffset, size: pointerSize})
		}
		for _, t := range targets {
			s.noteRead(field{t.region.input, span{t.offset, a.size}}, isData)
		}
	}
	for _, a := range op.writes {
		targets := s.flow.targets(a)
		if len(targets) == 0 && a.space != shared {
			s.writesUnknown = true
		}
		for _, t := range targets {
			s.written = withPath(s.written, t.region.input)
		}
	}
}

func (s *summary) noteRead(read field, isData bool) {
	switch {
	case len(read.in) == 0:
		return
	case !read.in.isParameter():
		s.arrays = withPath(s.arrays, read.in)
	case isData:
		s.scalars = withField(s.scalars, read)
	}
	s.fields = withField(s.fields, read)
}

func withPath(paths []path, p path) []path {
	if len(p) == 0 || slices.ContainsFunc(paths, func(known path) bool { return slices.Equal(known, p) }) {
		return paths
	}
	return append(paths, p)
}

func withField(fields []field, f field) []field {
	isSame := func(known field) bool { return known.span == f.span && slices.Equal(known.in, f.in) }
	if slices.ContainsFunc(fields, isSame) {
		return fields
	}
	return append(fields, f)
}

func (s *summary) noteArithmetic(op operation) {
	s.hasConstants = s.hasConstants || op.isConstant
	if !op.computes() {
		return
	}
	s.computed[op.name]++
	if op.isInLoop {
		s.loopsOnData = true
		s.loopsOnTensors = s.loopsOnTensors || op.usesTensorCores()
	}
}

// leadsTo reports whether any of some accesses may be to an input's memory.
func (f *flow) leadsTo(memory path, accesses []access) bool {
	return slices.ContainsFunc(accesses, func(a access) bool {
		return slices.ContainsFunc(f.targets(a), func(t pointer) bool { return slices.Equal(t.region.input, memory) })
	})
}

// readsBeforeWriting reports whether the function is sure to read some memory before it writes there. Otherwise it may
// only read back its own results, which another compiler keeps in registers.
func (s *summary) readsBeforeWriting(memory path) bool {
	isOnlyThere := func(a access) bool { return len(s.flow.targets(a)) == 1 && s.flow.leadsTo(memory, []access{a}) }
	for _, op := range s.flow.operations {
		if slices.ContainsFunc(op.reads, isOnlyThere) {
			return true
		}
		if s.flow.leadsTo(memory, op.writes) {
			break
		}
	}
	return false
}

// isScratch reports whether the function writes some memory only to read it back, as with a workspace or a counter of
// tiles. A fallback may do without that, but not without an array that is updated in place.
func (s *summary) isScratch(memory path) bool {
	if !slices.ContainsFunc(s.written, memory.overlaps) {
		return false
	}
	f := s.flow
	isRoot := func(op operation) bool {
		hasOtherEffect := f.hasEffect(op) && !f.leadsTo(memory, op.writes)
		return op.isBranch || hasOtherEffect
	}
	for i, isNeeded := range f.slice(isRoot, everything) {
		if isNeeded && f.leadsTo(memory, f.operations[i].reads) {
			return true
		}
	}
	return false
}
