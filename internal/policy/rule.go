package policy

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
)

// Rule narrows what is added to the sources that it matches. With Package or Kernels it is for prebuilt code instead:
// it accepts that the code does not run everywhere, and Match, if any, is for the path of the code's file.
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

func (r Rule) isForPrebuilt() bool { return r.Package != "" || len(r.Kernels) > 0 }

// NamesKernel reports whether one of the rule's Kernels is a part of a name. A "*" in it stands for anything.
func (r Rule) NamesKernel(name string) bool {
	return slices.ContainsFunc(r.Kernels, func(pattern string) bool {
		rest := name
		for piece := range strings.SplitSeq(pattern, "*") {
			_, after, found := strings.Cut(rest, piece)
			if !found {
				return false
			}
			rest = after
		}
		return true
	})
}

// String writes the rule as lines to paste into a policy file.
func (r Rule) String() string {
	written := "[[rule]]"
	add := func(isSet bool, key, value string) {
		if isSet {
			written += "\n" + key + " = " + value
		}
	}
	add(r.Match != "", "match", QuoteTOML(r.Match))
	add(r.Package != "", "package", QuoteTOML(r.Package))
	add(len(r.Kernels) > 0, "kernels", quoteList(r.Kernels))
	add(r.Keep, "keep", "true")
	add(r.Min.Capability != 0, "min", QuoteTOML(r.Min.String()))
	add(len(r.Targets) > 0, "targets", quoteList(text.Strings(r.Targets)))
	add(r.AllowHollow, "allow_hollow", "true")
	add(r.Project != "", "project", QuoteTOML(r.Project))
	return written
}

// quoteList writes a TOML list of strings.
func quoteList(items []string) string {
	return "[" + strings.Join(list.Map(items, QuoteTOML), ", ") + "]"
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

// NameKernels reports whether any rule has Kernels.
func (rules Rules) NameKernels() bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return len(r.Kernels) > 0 })
}

// ForSources returns the rules that are not for prebuilt code.
func (rules Rules) ForSources() Rules {
	return list.Filter(rules, func(r Rule) bool { return !r.isForPrebuilt() })
}

// Allow reports whether every rule lets an architecture be added.
func (rules Rules) Allow(a archdb.Arch) bool {
	sameChip := func(b archdb.Arch) bool { return a.Chip() == b.Chip() }
	return !slices.ContainsFunc(rules, func(r Rule) bool {
		listsOnlyOthers := len(r.Targets) > 0 && !slices.ContainsFunc(r.Targets, sameChip)
		return r.Keep || a.Chip() < r.Min.Chip() || listsOnlyOthers
	})
}

// AllowHollow reports whether a rule accepts kernels that are empty on some architectures.
func (rules Rules) AllowHollow() bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.AllowHollow })
}
