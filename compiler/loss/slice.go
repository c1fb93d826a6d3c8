package loss

import "slices"

// hasEffect reports whether an operation changes what the host or another kernel can see.
func (f *flow) hasEffect(op operation) bool {
	return op.isOpaque || slices.ContainsFunc(op.writes, func(a access) bool {
		targets := f.targets(a)
		if len(targets) == 0 {
			return a.mayReach(outside)
		}
		return slices.ContainsFunc(targets, func(t pointer) bool { return t.region.space == outside })
	})
}

// bringsData reports whether an operation can yield anything but zero, even if other operations give it only zeros.
func (f *flow) bringsData(op operation) bool {
	comesFromOutside := func(v value) bool { return v != 0 && len(f.setBy[v]) == 0 } // as a thread's index does
	return op.isConstant || op.isOpaque || op.computes() || len(op.reads) > 0 ||
		slices.ContainsFunc(op.data, comesFromOutside)
}

// reach says how far a slice goes back.
type reach int

const (
	onlyData   reach = iota // what the results are made of
	everything              // also the addresses and conditions
)

// slice marks the operations that are roots, and all the others that the roots depend on.
func (f *flow) slice(isRoot func(operation) bool, how reach) []bool {
	s := slicer{flow: f, isMarked: make([]bool, len(f.operations)), isWhole: map[*region]bool{}}
	for i, op := range f.operations {
		if isRoot(op) {
			s.mark(i)
		}
	}
	for len(s.pending) > 0 {
		op := f.operations[s.pending[len(s.pending)-1]]
		s.pending = s.pending[:len(s.pending)-1]
		s.need(op.data...)
		for _, a := range op.reads {
			s.needMemory(a)
		}
		if op.isOpaque { // its arguments may point anywhere
			s.needMemory(access{})
		}
		if how == everything {
			s.need(op.control...)
			for _, a := range slices.Concat(op.reads, op.writes) {
				s.need(a.address)
			}
		}
	}
	return s.isMarked
}

type slicer struct {
	*flow
	isMarked  []bool
	pending   []int            // the marked operations whose needs are still to be marked
	isWhole   map[*region]bool // every write to it is marked
	hasStrays bool             // the flow's strays are marked
}

func (s *slicer) mark(operations ...int) {
	for _, i := range operations {
		if !s.isMarked[i] {
			s.isMarked[i] = true
			s.pending = append(s.pending, i)
		}
	}
}

// need marks the operations that give some values.
func (s *slicer) need(values ...value) {
	for _, v := range values {
		if v != 0 {
			s.mark(s.setBy[v]...)
		}
	}
}

// needMemory marks the kernel's own writes that a read may see.
func (s *slicer) needMemory(a access) {
	targets := s.targets(a)
	for _, t := range targets {
		s.needWrites(t.region, span{t.offset, a.size})
	}
	if len(targets) > 0 {
		return
	}
	for _, r := range s.regions { // the read may lead anywhere
		if a.mayReach(r.space) {
			s.needWrites(r, span{offset: anyOffset})
		}
	}
}

// needWrites marks the operations that may write some bytes of a region.
func (s *slicer) needWrites(r *region, read span) {
	if r.space == outside || s.isWhole[r] {
		return
	}
	s.isWhole[r] = read.offset == anyOffset
	for _, w := range r.writes {
		if w.overlaps(read) {
			s.mark(w.operation)
		}
	}
	if !s.hasStrays {
		s.hasStrays = true
		s.mark(s.strays...)
	}
}
