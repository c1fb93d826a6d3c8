package verdict

import (
	"slices"
	"strings"

	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/policy"
)

// ApplyRules exempts what rules for prebuilt code name. The caller has picked those for this file and package. Rules that
// name kernels need a result that was judged with NameAll.
func (r *Result) ApplyRules(rules policy.Rules) {
	if rules == nil || r.Findings == nil || r.columns == nil {
		return
	}
	forHollow := list.Filter(rules, func(rule policy.Rule) bool { return rule.AllowHollow })
	r.hollow = list.Filter(r.hollow, func(kernel string) bool { return !names(forHollow, []string{kernel}) })
	for _, c := range r.columns {
		excusing := list.Filter(rules, func(rule policy.Rule) bool { return !(policy.Rules{rule}).Allow(c.target.Arch) })
		for i, p := range c.parts {
			p.hollow = list.Filter(p.hollow, func(kernel string) bool { return !names(slices.Concat(excusing, forHollow), []string{kernel}) })
			if p.verdict != Native && (names(excusing, p.kernels) || p.reason == NoKernel && names(forHollow, p.kernels)) {
				p = p.byRule(c.target)
			}
			c.parts[i] = p
		}
	}
	r.sumUp()
}

// names reports whether some rules, between them, name all of these kernels.
func names(rules policy.Rules, kernels []string) bool {
	if slices.ContainsFunc(rules, func(rule policy.Rule) bool { return rule.Kernels == nil }) {
		return true
	}
	return rules != nil && kernels != nil && list.Every(kernels, func(kernel string) bool {
		readable := fatbin.Demangle(kernel)
		return isCUBsMarker(readable) || slices.ContainsFunc(rules, func(rule policy.Rule) bool { return rule.NamesKernel(kernel) || rule.NamesKernel(readable) })
	})
}

// isCUBsMarker recognises the kernel that every source gets by including CUB.
func isCUBsMarker(kernel string) bool { return strings.Contains(kernel, "::EmptyKernel<") }
