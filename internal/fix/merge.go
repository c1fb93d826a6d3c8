package fix

import (
	"slices"
	"strings"

	"archc/internal/list"
)

// Merge returns some fixes with each once, and each command once. Those that differ only in their rules become one.
// Of those that share a command, the one with the shortest advice stays whole. The others keep only what they say
// besides, such as that a newer driver would do too.
func Merge(all []Fix) []Fix {
	withoutRule := func(f Fix) string { return Fix{Advice: f.Advice, Command: f.Command}.String() }
	merged := list.Map(list.Groups(all, withoutRule), withAllRules)
	for i, f := range merged {
		if f.Command.IsZero() {
			continue
		}
		sharing := list.Filter(all, func(other Fix) bool { return other.Command == f.Command })
		whole := slices.MinFunc(sharing, func(a, b Fix) int { return len(a.Advice) - len(b.Advice) })
		if f.Advice != whole.Advice {
			merged[i] = Fix{Advice: withoutEndOf(f.Advice, whole.Advice), Rule: f.Rule}
		}
	}
	return merged
}

// withAllRules returns the first of some fixes, with the rules of them all.
func withAllRules(alike []Fix) Fix {
	var rules []string
	for _, f := range alike {
		if f.Rule != nil {
			rules = append(rules, f.Rule.String())
		}
	}
	first := alike[0]
	if len(rules) > 0 {
		first.Rule = storedRule(strings.Join(list.Distinct(rules), "\n"))
	}
	return first
}

// withoutEndOf cuts from some advice the clauses with which another ends too.
func withoutEndOf(advice, other string) string {
	for i := range advice {
		startsClause := strings.HasPrefix(advice[i:], "; ") || strings.HasPrefix(advice[i:], " (`")
		if startsClause && strings.HasSuffix(other, advice[i:]) {
			return advice[:i]
		}
	}
	return advice
}
