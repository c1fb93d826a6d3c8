package verdict

import (
	"slices"
	"strings"

	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/policy"
)

// WithRules exempts what rules for prebuilt code name. The caller has picked the rules for this file and package. Those
// that name kernels need a reading that was made with NameAll.
func (r Reading) WithRules(rules policy.Rules) Reading {
	if len(rules) == 0 {
		return r
	}
	r = r.clone()
	forHollow := list.Filter(rules, func(rule policy.Rule) bool { return rule.AllowHollow })
	r.hollow = notNamedBy(forHollow, r.hollow)
	for _, c := range r.columns {
		forTarget := list.Filter(rules, func(rule policy.Rule) bool {
			return !(policy.Rules{rule}).Allow(c.target.Arch)
		})
		for i, p := range c.parts {
			p = p.withAccepted(slices.Concat(forTarget, forHollow))
			if p.verdict != Native && nameAll(forTarget, p.kernels) {
				p = p.byRule(c.target)
			}
			c.parts[i] = p
		}
	}
	return r
}

// withAccepted lets the rest of a part run as it is, if rules name its hollow or missing kernels.
func (p part) withAccepted(rules policy.Rules) part {
	isNamed := func(kernel string) bool { return nameAll(rules, []string{kernel}) }
	p.accepted = slices.Concat(p.accepted, list.Filter(p.hollow, isNamed))
	p.hollow = notNamedBy(rules, p.hollow)
	if p.reason == NoKernel && nameAll(rules, p.kernels) {
		p.accepted = slices.Concat(p.accepted, p.kernels)
		p.outcome = p.loaded
	}
	return p
}

// WithoutFloors takes back what the floors of some sources exempt. A floor is the oldest GPU that a source's own macros
// allow.
func (r Reading) WithoutFloors(sources []string) Reading {
	r = r.clone()
	for _, c := range r.columns {
		for i, p := range c.parts {
			if p.withoutFloor != nil && slices.Contains(sources, p.source) {
				c.parts[i] = *p.withoutFloor
				c.parts[i].kernels = p.kernels
			}
		}
	}
	return r
}

func notNamedBy(rules policy.Rules, kernels []string) []string {
	return list.Filter(kernels, func(kernel string) bool { return !nameAll(rules, []string{kernel}) })
}

// nameAll reports whether some rules, between them, name all of these kernels.
func nameAll(rules policy.Rules, kernels []string) bool {
	if slices.ContainsFunc(rules, func(rule policy.Rule) bool { return rule.Kernels == nil }) { // it names every kernel
		return true
	}
	return len(rules) > 0 && len(kernels) > 0 && list.Every(kernels, func(kernel string) bool {
		readable := fatbin.Demangle(kernel)
		return isCUBsMarker(readable) || slices.ContainsFunc(rules, func(rule policy.Rule) bool {
			return rule.NamesKernel(kernel) || rule.NamesKernel(readable)
		})
	})
}

// isCUBsMarker recognises the kernel that every source gets by including CUB.
func isCUBsMarker(kernel string) bool { return strings.Contains(kernel, "::EmptyKernel<") }
