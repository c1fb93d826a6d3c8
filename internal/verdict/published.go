package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/list"
)

// Member is a file of a published package.
type Member struct {
	*Result
	Name string // of the file, without its folder
	// Siblings are the same file as it was made for other GPUs or CUDA versions, which the package may load in its place.
	// They and it have to be judged with NameAll.
	Siblings []*Result
	Role     Role
	NamedFor archdb.Capability // the GPU in its name, on which no sibling will be loaded in its place
}

// Role is what a file is to its package.
type Role int

// The roles.
const (
	Own      Role = iota
	Vendored      // another maker's library, so that it runs says nothing of the package's own code
	Unloaded      // made for another CUDA version than the sibling that the package will load
)

// AsPublished judges the files of a package as a whole. Its makers may choose kernels by GPU, so code that does not run
// on a target need not be a fault. Where none of their own runs, the verdicts stay as they are.
func AsPublished(members []Member) {
	members = list.Filter(members, func(m Member) bool { return m.Findings != nil && m.columns != nil })
	if members == nil {
		return
	}
	isAllVendored := !slices.ContainsFunc(members, func(m Member) bool { return m.Role == Own }) // as NVIDIA's own packages are
	for i := range members[0].columns {
		var own []part
		for _, m := range members {
			m.findInSiblings(i)
			if m.Role == Own || isAllVendored && m.Role == Vendored {
				own = append(own, m.columns[i].parts...)
			}
		}
		whole := stateOf(own, members[0].columns[i].target)
		for _, m := range members {
			m.sort(&m.columns[i], whole)
		}
	}
	for _, m := range members {
		m.sumUp()
	}
}

// state is how some code fares on a target, all told.
type state struct {
	anyRuns, hasSASS bool
	floor            archdb.Capability // see floorAbove
}

func stateOf(parts []part, t archdb.Target) state {
	parts = list.Filter(parts, func(p part) bool { return !p.isMarker })
	return state{
		anyRuns: slices.ContainsFunc(parts, func(p part) bool { return p.runs() || p.verdict == Partial }),
		hasSASS: slices.ContainsFunc(parts, func(p part) bool { return p.verdict == Native }),
		floor:   floorAbove(t, parts),
	}
}

// sort gives each of a file's gaps on one target its kind.
func (m Member) sort(c *column, whole state) {
	file := stateOf(c.parts, c.target)
	c.floor = whole.floor
	for i, p := range c.parts {
		p.isAsked = true
		switch {
		case m.Role == Unloaded && p.verdict == Native:
			p.need = archdb.Need{}
		case m.Role == Unloaded && p.fallsShort():
			p = p.exempt(Alternative, "the package loads the build of this file that is for its PyTorch's CUDA")
		case (whole.hasSASS || file.hasSASS) && p.verdict == JIT && p.isBare && p.isEmbedded:
			p.outcome = outcome{verdict: Native, need: p.need} // a few lines by hand, which no build would turn into SASS
		case (whole.anyRuns || file.anyRuns || p.isCovered) && p.fallsShort():
			p = p.sorted(c.target, m.Name)
		}
		c.parts[i] = p
	}
}

func (m Member) findInSiblings(i int) {
	c := m.columns[i]
	if m.Siblings == nil || m.NamedFor == c.target.Arch.Capability || !slices.ContainsFunc(c.parts, part.fallsShort) {
		return
	}
	var others []part
	for _, s := range m.Siblings {
		if s.columns != nil {
			others = append(others, s.columns[i].parts...)
		}
	}
	stock := newStock(others, c.target, sameFunction)
	for n, p := range c.parts {
		c.parts[n].isCovered = p.isCovered || p.fallsShort() && stock.covers(p)
	}
}

// sorted gives a part of a published package the first kind that fits it.
func (p part) sorted(t archdb.Target, file string) part {
	switch {
	case p.isNearMiss(t) && !p.isCovered:
		near := list.Filter(p.holds, func(c archdb.Code) bool { return isNear(c, t) })
		p.verdict, p.reason = Partial, NearMiss
		p.message = fmt.Sprintf("it is built for %s, which does not run on its relative %s", near[0].Arch, t.Arch.Plain())
	case p.isForOtherGPUs(t):
		return p.exempt(OtherGPU, "it is built only for other GPUs' special features")
	case p.isCovered:
		return p.exempt(Alternative, "the same kernels run from other code in the package")
	case p.isPickedByGPU():
		return p.exempt(OtherGPU, "it is a cubin that the program picks for the GPU that its kernels are named after")
	case p.isTooNew(t):
		p.verdict, p.reason = Partial, TooNew
		p.message = fmt.Sprintf("it needs %s or newer", oldest(p.holds).Plain())
	case p.lacksImage() && archdb.IsNeverCalled(file, p.kernels, t.Arch.Capability):
		return p.exempt(AsShipped, "its makers call it on older GPUs only")
	}
	return p
}

// lacksImage reports whether the kernels are not there for the GPU, whatever its driver.
func (p part) lacksImage() bool {
	return p.holds != nil && slices.Contains([]Reason{NoImage, Specialised, EmptyImage, NoKernel}, p.reason)
}

func isNear(c archdb.Code, t archdb.Target) bool {
	return c.Suffix == archdb.Specific && c.Chip().Major() == t.Arch.Chip().Major() && c.Chip() != t.Arch.Chip()
}

func (p part) isNearMiss(t archdb.Target) bool {
	return p.lacksImage() && slices.ContainsFunc(p.holds, func(c archdb.Code) bool { return isNear(c, t) })
}

func (p part) isForOtherGPUs(t archdb.Target) bool {
	return p.lacksImage() && list.Every(p.holds, func(c archdb.Code) bool { return !c.IsPlain() && c.Chip().Major() != t.Arch.Chip().Major() })
}

// isPickedByGPU recognises an entry in a table of hand-tuned kernels, which a program consults before its general ones.
func (p part) isPickedByGPU() bool {
	return p.isEmbedded && p.isBare && p.lacksImage() && p.kernels != nil && list.Every(p.kernels, architectureInName().MatchString)
}

func (p part) isTooNew(t archdb.Target) bool {
	return p.lacksImage() && oldest(p.holds) > t.Arch.Chip()
}

func oldest(codes []archdb.Code) archdb.Capability {
	return slices.MinFunc(codes, func(a, b archdb.Code) int { return cmp.Compare(a.Chip(), b.Chip()) }).Chip()
}

// floorAbove returns the oldest architecture of a package that was built for several generations, all newer than the
// target; or else zero. Its makers then drew a line, where one generation alone may only be the GPU that they had.
func floorAbove(t archdb.Target, parts []part) archdb.Capability {
	var codes []archdb.Code
	for _, p := range parts {
		if !p.isTooNew(t) {
			return 0
		}
		codes = append(codes, p.holds...)
	}
	if list.Every(codes, func(c archdb.Code) bool { return c.Major() == codes[0].Major() }) {
		return 0
	}
	return oldest(codes)
}
