package loss

import (
	"math"
	"slices"
)

// region is a piece of memory that has one address: a variable, a parameter, or what a pointer in another region
// points at.
type region struct {
	space space
	input path // empty if it is no input

	pointees map[int64]*region // by the offset of their pointers, for a region that lies outside
	writes   []write           // the kernel's own, for a region that does not lie outside
}

// write is an operation that may write part of a region.
type write struct {
	operation int
	span
}

// anyOffset stands for an offset that varies.
const anyOffset = math.MinInt64

// span is some bytes of a region. A size of zero reaches to the end.
type span struct{ offset, size int64 }

// overlaps reports whether two spans may share a byte.
func (a span) overlaps(b span) bool {
	if a.offset == anyOffset || b.offset == anyOffset {
		return true
	}
	return !a.endsBefore(b) && !b.endsBefore(a)
}

func (a span) endsBefore(b span) bool { return a.size != 0 && a.offset+a.size <= b.offset }

// pointer is an address that a value may hold.
type pointer struct {
	region *region
	offset int64
}

func (p pointer) plus(shift int64) pointer {
	if p.offset == anyOffset || shift == anyOffset {
		p.offset = anyOffset
	} else {
		p.offset += shift
	}
	return p
}

// flow is a program's operations, and where each value may point. It takes no account of their order, which costs
// little, as the compiler gives nearly every result a register of its own.
type flow struct {
	operations []operation
	pointers   [][]pointer // by value
	setBy      [][]int     // the operations that give each value
	regions    []*region   // of variables and parameters
	strays     []int       // the operations that write to shared or local memory at an address that is not known
}

const (
	pointerSize = 8
	// maxDepth bounds a chain of pointers, such as a list's.
	maxDepth = 3
)

func flowOf(p *program) *flow {
	f := &flow{pointers: make([][]pointer, p.values+1), setBy: make([][]int, p.values+1)}
	for v, s := range p.symbols {
		r := &region{space: s.space}
		if s.input != "" {
			r.input = path{{name: s.input}}
		}
		f.pointers[v] = []pointer{{region: r}}
		f.regions = append(f.regions, r)
	}
	isReached := p.reachable()
	isInLoop := p.inLoops(isReached)
	for i, s := range p.steps {
		if !isReached[i] {
			continue
		}
		for _, op := range operationsOf(s) {
			op.isInLoop = isInLoop[i]
			for _, result := range op.results {
				f.setBy[result] = append(f.setBy[result], len(f.operations))
			}
			f.operations = append(f.operations, op)
		}
	}
	f.indexWrites()
	for f.spreadPointers() {
		f.indexWrites()
	}
	return f
}

// targets returns where an access may lead, or nothing if that is not known. An index that was added to an address may
// look like a pointer itself, so the access's own space is taken into account.
func (f *flow) targets(a access) []pointer {
	var targets []pointer
	for _, p := range f.pointers[a.address] {
		if a.mayReach(p.region.space) {
			targets = append(targets, p.plus(a.offset))
		}
	}
	return targets
}

// indexWrites finds the strays and each region's writes anew, from the pointers that are known so far.
func (f *flow) indexWrites() {
	f.strays = nil
	for _, r := range f.regions {
		r.writes = nil
	}
	for i, op := range f.operations {
		for _, a := range op.writes {
			targets := f.targets(a)
			if len(targets) == 0 && a.space != outside {
				f.strays = append(f.strays, i)
			}
			for _, t := range targets {
				if t.region.space != outside {
					t.region.writes = append(t.region.writes, write{i, span{t.offset, a.size}})
				}
			}
		}
	}
}

// spreadPointers goes through the operations once, and reports whether it learnt anything.
func (f *flow) spreadPointers() (hasLearnt bool) {
	for _, op := range f.operations {
		yielded := f.yieldedPointers(op)
		for _, result := range op.results {
			for _, p := range yielded {
				if result != 0 && f.note(result, p) {
					hasLearnt = true
				}
			}
		}
	}
	return hasLearnt
}

// yieldedPointers returns where an operation's results may point.
func (f *flow) yieldedPointers(op operation) (found []pointer) {
	if len(op.reads) == 1 && op.reads[0].size == pointerSize {
		return f.loadedPointers(op.reads[0])
	}
	for _, source := range op.passes {
		for _, p := range f.pointers[source] {
			found = append(found, p.plus(op.shift))
		}
	}
	return found
}

// loadedPointers returns where the address that an access reads may point.
func (f *flow) loadedPointers(a access) (found []pointer) {
	for _, t := range f.targets(a) {
		if t.region.space == outside {
			found = append(found, pointer{region: t.region.pointee(t.offset)})
		}
		for _, w := range t.region.writes {
			if w.size == pointerSize && w.overlaps(span{t.offset, a.size}) {
				found = f.appendStored(found, w)
			}
		}
	}
	return found
}

// appendStored appends the pointers that a write may store, each once.
func (f *flow) appendStored(found []pointer, w write) []pointer {
	for _, stored := range f.operations[w.operation].data {
		for _, p := range f.pointers[stored] {
			found = appendNew(found, p)
		}
	}
	return found
}

// appendNew appends an item unless it is there.
func appendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

// pointee returns the region that the pointer at an offset of this one leads to.
func (r *region) pointee(offset int64) *region {
	if len(r.input) == 0 || len(r.input) > maxDepth {
		return r
	}
	if r.pointees == nil {
		r.pointees = map[int64]*region{}
	}
	if r.pointees[offset] == nil {
		r.pointees[offset] = &region{space: outside, input: r.input.then(offset)}
	}
	return r.pointees[offset]
}

// note adds to the addresses that a value may hold, and reports whether they have changed.
func (f *flow) note(v value, p pointer) bool {
	known := f.pointers[v]
	i := slices.IndexFunc(known, func(other pointer) bool { return other.region == p.region })
	switch {
	case i < 0:
		f.pointers[v] = append(known, p)
	case known[i].offset == p.offset, known[i].offset == anyOffset:
		return false
	default:
		known[i].offset = anyOffset
	}
	return true
}
