package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
)

// Rule narrows what is added to the sources that it matches. With Package or Kernels it is for prebuilt code instead: it
// accepts that this does not run everywhere, and Match, if any, is for the path of its file.
type Rule struct {
	Match       string        `json:"match"`
	Project     string        `json:"project,omitempty"` // a pattern for its package or its folder
	Keep        bool          `json:"keep,omitempty"`
	Min         archdb.Arch   `json:"min,omitzero"`
	Targets     []archdb.Arch `json:"targets,omitempty"`
	AllowHollow bool          `json:"allow_hollow,omitempty"`
	Implied     bool          `json:"implied,omitempty"` // by the macro that Match names, not by the policy
	Package     string        `json:"package,omitempty"`
	Kernels     []string      `json:"kernels,omitempty"`
}

func (r Rule) isForPrebuilt() bool { return r.Package != "" || r.Kernels != nil }

// NamesKernel reports whether one of the rule's Kernels is a part of a name. A "*" in it stands for anything.
func (r Rule) NamesKernel(name string) bool {
	return slices.ContainsFunc(r.Kernels, func(pattern string) bool {
		rest, found := name, true
		for piece := range strings.SplitSeq(pattern, "*") {
			if _, rest, found = strings.Cut(rest, piece); !found {
				break
			}
		}
		return found
	})
}

// String writes the rule as lines to paste into a policy file.
func (r Rule) String() string {
	lines := []string{"[[rule]]"}
	if r.Match != "" {
		lines = append(lines, "match = "+QuoteTOML(r.Match))
	}
	if r.Package != "" {
		lines = append(lines, "package = "+QuoteTOML(r.Package))
	}
	if r.Kernels != nil {
		lines = append(lines, "kernels = ["+strings.Join(list.Map(r.Kernels, QuoteTOML), ", ")+"]")
	}
	if r.Keep {
		lines = append(lines, "keep = true")
	}
	if r.Min.Capability != 0 {
		lines = append(lines, fmt.Sprintf("min = %q", r.Min))
	}
	if r.Targets != nil {
		lines = append(lines, "targets = ["+strings.Join(list.Map(text.Strings(r.Targets), strconv.Quote), ", ")+"]")
	}
	if r.AllowHollow {
		lines = append(lines, "allow_hollow = true")
	}
	if r.Project != "" {
		lines = append(lines, "project = "+QuoteTOML(r.Project))
	}
	return strings.Join(lines, "\n")
}

// QuoteTOML writes s as a TOML string that is also safe on a terminal.
func QuoteTOML(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case text.Printable(string(r)) != string(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// Rules all apply at once, so their order does not matter.
type Rules []Rule

// NameKernels reports whether any rule does.
func (rules Rules) NameKernels() bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.Kernels != nil })
}

// ForSources returns the rules that are not for prebuilt code.
func (rules Rules) ForSources() Rules {
	return list.Filter(rules, func(r Rule) bool { return !r.isForPrebuilt() })
}

// Allow reports whether every rule lets an architecture be added.
func (rules Rules) Allow(a archdb.Arch) bool {
	sameChip := func(b archdb.Arch) bool { return a.Chip() == b.Chip() }
	return !slices.ContainsFunc(rules, func(r Rule) bool {
		return r.Keep || a.Chip() < r.Min.Chip() || r.Targets != nil && !slices.ContainsFunc(r.Targets, sameChip)
	})
}

// AllowHollow reports whether a rule accepts kernels that are empty on some architectures.
func (rules Rules) AllowHollow() bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.AllowHollow })
}
