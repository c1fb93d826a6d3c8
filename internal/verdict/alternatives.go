package verdict

import (
	"slices"

	"archc/archdb"
	"archc/internal/list"
)

// findAlternatives marks the parts whose kernels also run from another container of the file. Code that the program
// loads itself can replace only other such code, so the two kinds are looked at apart.
func (j judge) findAlternatives(parts []part, embedded bool) {
	var gaps, running []int
	for i, p := range parts {
		if p.isEmbedded != embedded {
			continue
		}
		if p.runs() {
			running = append(running, i)
		}
		mayBeMeant := j.Prebuilt && !p.isForOtherGPUs(j.target)
		mayBeReplaced := embedded || mayBeMeant
		if p.fallsShort() && mayBeReplaced {
			gaps = append(gaps, i)
		}
	}
	gaps = list.Filter(gaps, func(gap int) bool {
		wanted := parts[gap].replacement(j.target)
		return slices.ContainsFunc(running, func(i int) bool { return wanted.isMetBy(parts[i]) })
	})
	if len(gaps) == 0 {
		return
	}
	for _, i := range slices.Concat(gaps, running) {
		j.nameKernels(&parts[i], j.units[i])
	}
	index := newKernelIndex(parts, j.target, sameKernel)
	for _, i := range gaps {
		// A static kernel is its own source's, and another of its name may do something else. But a program that loads
		// code itself picks a kernel by its name.
		mayBeReplaced := func() bool { return embedded || !j.units[i].HasOwnKernel(parts[i].kernels) }
		parts[i].isCovered = index.covers(parts[i]) && mayBeReplaced()
	}
}

// replacement is what other code has to be, to run in the place of a part.
type replacement struct {
	isEmbedded bool
	isNative   bool // since the part runs through PTX
	isSpecific bool // since the part is a near miss: its makers thought of the target's kin, so they must have of it
}

func (p part) replacement(t archdb.Target) replacement {
	return replacement{
		isEmbedded: p.isEmbedded, isNative: p.verdict == JIT, isSpecific: p.verdict != JIT && p.isNearMiss(t),
	}
}

func (r replacement) isMetBy(p part) bool {
	switch {
	case !p.runs(), p.isEmbedded != r.isEmbedded:
		return false
	case r.isNative:
		return p.verdict == Native
	}
	return p.isSpecific || !r.isSpecific
}

// keyOf returns what a kernel of a part has in common with those that can run in its place.
type keyOf func(mangled string, in part) string

// kernelIndex is the kernels that run on a target from some parts. Keys are costly, so they are made for one function
// at a time.
type kernelIndex struct {
	parts     []part
	target    archdb.Target
	key       keyOf
	functions map[replacement]map[string]*instances // by the function's name
}

// instances are the kernels of one function.
type instances struct {
	kernels []string
	parts   []*part // of each kernel
	keys    map[string]bool
}

func newKernelIndex(parts []part, t archdb.Target, key keyOf) kernelIndex {
	return kernelIndex{parts, t, key, map[replacement]map[string]*instances{}}
}

// covers reports whether the index has every kernel of a part.
func (x kernelIndex) covers(gap part) bool {
	functions := x.functionsFor(gap.replacement(x.target))
	return len(gap.kernels) > 0 && gap.reason != Unreadable && list.Every(gap.kernels, func(kernel string) bool {
		found := functions[function(kernel)]
		if found == nil {
			return false
		}
		if found.keys == nil {
			found.keys = map[string]bool{}
			for i, name := range found.kernels {
				found.keys[name] = true
				found.keys[x.key(name, *found.parts[i])] = true
			}
		}
		return found.keys[kernel] || found.keys[x.key(kernel, gap)]
	})
}

func (x kernelIndex) functionsFor(wanted replacement) map[string]*instances {
	if x.functions[wanted] != nil {
		return x.functions[wanted]
	}
	functions := map[string]*instances{}
	for _, p := range list.Filter(x.parts, wanted.isMetBy) {
		for _, kernel := range p.kernels {
			name := function(kernel)
			if functions[name] == nil {
				functions[name] = &instances{}
			}
			own := functions[name]
			own.kernels = append(own.kernels, kernel)
			own.parts = append(own.parts, &p)
		}
	}
	x.functions[wanted] = functions
	return functions
}
