package verdict

import (
	"slices"

	"archc/archdb"
	"archc/internal/list"
)

// findAlternatives marks the parts whose kernels also run from another container of the file. Code that the program
// loads itself stands in only for other such code. name looks up a part's kernels.
func (j judge) findAlternatives(parts []part, name func(i int)) {
	for _, embedded := range []bool{false, true} {
		var gaps, others []int
		for i, p := range parts {
			if p.isEmbedded != embedded {
				continue
			}
			if p.runs() {
				others = append(others, i)
			}
			if p.fallsShort() && (embedded || j.Prebuilt && !p.isForOtherGPUs(j.target)) {
				gaps = append(gaps, i)
			}
		}
		gaps = list.Filter(gaps, func(g int) bool {
			return slices.ContainsFunc(others, func(i int) bool { return parts[g].standIn(j.target).isMetBy(parts[i]) })
		})
		if gaps == nil {
			continue
		}
		for _, i := range slices.Concat(gaps, others) {
			name(i)
		}
		stock := newStock(parts, j.target, sameKernel)
		for _, i := range gaps {
			parts[i].isCovered = stock.covers(parts[i])
		}
	}
}

// standard is how well code runs.
type standard int

const (
	somehow     standard = iota
	natively             // for code that runs through PTX
	thisGPUOnly          // for a near miss: its makers thought of the target's next of kin, so they must have of the target
)

// standIn is what other code has to be, to stand in for a part.
type standIn struct {
	standard
	embedded bool
}

func (p part) standIn(t archdb.Target) standIn {
	switch {
	case p.verdict == JIT:
		return standIn{natively, p.isEmbedded}
	case p.isNearMiss(t):
		return standIn{thisGPUOnly, p.isEmbedded}
	}
	return standIn{somehow, p.isEmbedded}
}

func (d standIn) isMetBy(p part) bool {
	return p.runs() && p.isEmbedded == d.embedded && (d.standard != natively || p.verdict == Native) && (d.standard != thisGPUOnly || p.isSpecific)
}

// keyOf returns what a kernel of a part has in common with those that can stand in for it.
type keyOf func(mangled string, in part) string

// stock is the kernels that run on a target from some parts. Keys are costly, so they are made for one function at a time.
type stock struct {
	parts   []part
	target  archdb.Target
	key     keyOf
	shelves map[standIn]map[string]*shelf // by function
}

// shelf is the kernels of one function.
type shelf struct {
	kernels []string
	parts   []*part // of each
	keys    map[string]bool
}

func newStock(parts []part, t archdb.Target, key keyOf) stock {
	return stock{parts, t, key, map[standIn]map[string]*shelf{}}
}

// covers reports whether it has every kernel of a part.
func (s stock) covers(gap part) bool {
	shelves := s.shelvesFor(gap.standIn(s.target))
	return gap.kernels != nil && gap.reason != Unreadable && list.Every(gap.kernels, func(kernel string) bool {
		found := shelves[function(kernel)]
		if found == nil {
			return false
		}
		if found.keys == nil {
			found.keys = map[string]bool{}
			for i, name := range found.kernels {
				found.keys[name], found.keys[s.key(name, *found.parts[i])] = true, true
			}
		}
		return found.keys[kernel] || found.keys[s.key(kernel, gap)]
	})
}

func (s stock) shelvesFor(wanted standIn) map[string]*shelf {
	if s.shelves[wanted] != nil {
		return s.shelves[wanted]
	}
	shelves := map[string]*shelf{}
	for _, p := range list.Filter(s.parts, wanted.isMetBy) {
		for _, kernel := range p.kernels {
			name := function(kernel)
			own := shelves[name]
			if own == nil {
				own = &shelf{}
				shelves[name] = own
			}
			own.kernels, own.parts = append(own.kernels, kernel), append(own.parts, &p)
		}
	}
	s.shelves[wanted] = shelves
	return shelves
}
