package verdict

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/internal/list"
)

// Member is a file of a published package.
type Member struct {
	Reading
	Name     string // of the file, without its folder
	Role     Role
	NamedFor archdb.Capability // the GPU in its name, on which no sibling will be loaded in its place

	// Siblings are the same file as it was made for other GPUs or CUDA versions, which the package may load in its
	// place. The member and its siblings have to be read with NameAll.
	Siblings []Reading
}

// Role is what a file is to its package.
type Role int

// The roles.
const (
	Own      Role = iota
	Vendored      // another maker's library, so that it runs says nothing of the package's own code
	Unloaded      // made for another CUDA version than the sibling that the package will load
)

// AsPublished judges the files of a package as a whole, and returns the new reading of each. Its makers may choose
// kernels by GPU, so code that does not run on a target need not be a fault. Where none of their own code runs, the
// verdicts stay as they are.
func AsPublished(members []Member) []Reading {
	readings := list.Map(members, func(m Member) Reading {
		m.IsFromClang = false // its user installs another build, and needs no compiler's options
		return m.clone()
	})
	if len(members) == 0 {
		return readings
	}
	ownRole := Vendored // NVIDIA's own packages hold nothing else
	if slices.ContainsFunc(members, func(m Member) bool { return m.Role == Own }) {
		ownRole = Own
	}
	for i, c := range members[0].columns {
		var own []part
		for _, m := range members {
			if m.Role == ownRole {
				own = append(own, m.columns[i].parts...)
			}
		}
		whole := stateOf(own, c.target)
		for n, m := range members {
			m.findInSiblings(readings[n].columns[i], i)
			m.classify(&readings[n].columns[i], whole)
			m.excuseHost(&readings[n].columns[i], i)
		}
	}
	return readings
}

// HasGaps reports whether any container does less than run natively on some target.
func (r Reading) HasGaps() bool {
	return slices.ContainsFunc(r.columns, func(c column) bool { return len(c.notable()) > 0 || r.notLoading(c) != nil })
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

// classify gives each of a file's gaps on one target its kind. whole is the state of its package.
func (m Member) classify(c *column, whole state) {
	file := stateOf(c.parts, c.target)
	hasSASS := whole.hasSASS || file.hasSASS
	c.floor = whole.floor
	for i, p := range c.parts {
		p.isAsked = true
		mayBeMeant := whole.anyRuns || file.anyRuns || p.isCovered
		switch {
		case m.Role == Unloaded && p.verdict == Native:
			p.need = archdb.Need{}
		case m.Role == Unloaded && p.fallsShort():
			p = p.exempt(Alternative, saying("the package loads the build of this file that is for its PyTorch's CUDA"))
		case hasSASS && p.verdict == JIT && p.isBare && p.isEmbedded:
			p.outcome = p.turn(Native, "", Wording{}) // a few lines by hand, which no build would turn into SASS
		case mayBeMeant && p.fallsShort():
			p = p.classified(c.target, m.Name)
		}
		c.parts[i] = p
	}
}

// excuseHost exempts a file that does not load on the i-th target, if the package loads a sibling there.
func (m Member) excuseHost(c *column, i int) {
	loads := func(sibling Reading) bool { return sibling.notLoading(sibling.columns[i]) == nil }
	isReplaced := slices.ContainsFunc(m.Siblings, loads) && !slices.ContainsFunc(c.parts, part.fallsShort)
	switch {
	case m.Role == Unloaded && c.host.runs():
		c.host.need = archdb.Need{}
	case c.host.runs():
	case m.Role == Unloaded, isReplaced:
		wording := saying("the package has another build of this file, for another CUDA")
		c.host = outcome{verdict: Exempt, reason: Alternative, wording: wording}
	}
}

// findInSiblings marks the parts of the member's i-th column whose kernels run from a sibling.
func (m Member) findInSiblings(c column, i int) {
	isForTarget := m.NamedFor == c.target.Arch.Capability
	if len(m.Siblings) == 0 || isForTarget || !slices.ContainsFunc(c.parts, part.fallsShort) {
		return
	}
	var others []part
	for _, s := range m.Siblings {
		others = append(others, s.columns[i].parts...)
	}
	index := newKernelIndex(others, c.target, sameFunction)
	for n, p := range c.parts {
		if p.fallsShort() && !p.isCovered {
			c.parts[n].isCovered = index.covers(p)
		}
	}
}

// classified gives a part of a published package the first kind that fits it.
func (p part) classified(t archdb.Target, file string) part {
	switch {
	case p.isNearMiss(t) && !p.isCovered:
		near, _ := list.Find(p.holds, func(c archdb.Code) bool { return isNear(c, t) })
		const format = "it is built for %[2]s, which does not run on its relative %[1]s"
		p.outcome = p.turn(Partial, NearMiss, sayingOf(t.Arch.Plain(), format, near.Arch))
	case p.isForOtherGPUs(t):
		return p.exempt(OtherGPU, saying("it is built only for other GPUs' special features"))
	case p.isCovered:
		return p.exempt(Alternative, saying("the same kernels run from other code in the package"))
	case p.isPickedByGPU():
		return p.exempt(OtherGPU,
			saying("it is a cubin that the program picks for the GPU that its kernels are named after"))
	case p.isTooNew(t):
		p.outcome = p.turn(Partial, TooNew, saying("it needs %s or newer", oldest(p.holds).Plain()))
	case p.lacksImage() && archdb.IsNeverCalled(file, p.kernels, t.Arch.Capability):
		return p.exempt(AsShipped, saying("its makers call it on older GPUs only"))
	}
	return p
}

// lacksImage reports whether the kernels are not there for the GPU, whatever its driver.
func (p part) lacksImage() bool {
	return len(p.holds) > 0 && slices.Contains([]Reason{NoImage, Specialised, EmptyImage, NoKernel}, p.reason)
}

// isNear reports whether an image is for one chip alone, and the target is another of that chip's generation.
func isNear(c archdb.Code, t archdb.Target) bool {
	return c.Suffix == archdb.Specific && c.Chip().Major() == t.Arch.Chip().Major() && c.Chip() != t.Arch.Chip()
}

func (p part) isNearMiss(t archdb.Target) bool {
	return p.lacksImage() && slices.ContainsFunc(p.holds, func(c archdb.Code) bool { return isNear(c, t) })
}

func (p part) isForOtherGPUs(t archdb.Target) bool {
	return p.lacksImage() && list.Every(p.holds, func(c archdb.Code) bool {
		return !c.IsPlain() && c.Chip().Major() != t.Arch.Chip().Major()
	})
}

// isPickedByGPU recognises an entry in a table of hand-tuned kernels, which a program consults before its general ones.
func (p part) isPickedByGPU() bool {
	isTableEntry := p.isEmbedded && p.isBare && len(p.kernels) > 0
	return isTableEntry && p.lacksImage() && list.Every(p.kernels, architectureInName().MatchString)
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
