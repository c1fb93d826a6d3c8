package errlog

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"archc/internal/list"
	"archc/internal/text"
)

// condition is what an alternative of a wording asks of the situation: a platform, that a gap has a value, or how a
// version compares.
type condition struct {
	platform  string
	isNegated bool

	gap     string
	isBelow bool   // and else at least
	limit   string // a number, or a gap if it starts with a letter; empty where any value will do
}

var (
	// conditionMark is a condition as it stands in a wording.
	conditionMark = text.Pattern(`\{if ([^}]+)\}`)
	comparison    = text.Pattern(`^(\w+(?::\w+)*) (<|>=) ([\w.:]+)$`)
)

func conditionsIn(s string) []condition {
	return list.Map(conditionMark().FindAllStringSubmatch(s, -1), func(mark []string) condition {
		if m := comparison().FindStringSubmatch(mark[1]); len(m) > 0 {
			return condition{gap: m[1], isBelow: m[2] == "<", limit: m[3]}
		}
		if gap, asksForValue := strings.CutPrefix(mark[1], "has "); asksForValue {
			return condition{gap: gap}
		}
		platform, isNegated := strings.CutPrefix(mark[1], "not ")
		return condition{platform: platform, isNegated: isNegated}
	})
}

func (c condition) isLimitAGap() bool { return c.limit != "" && unicode.IsLetter(rune(c.limit[0])) }

// gaps lists those whose values the condition reads.
func (c condition) gaps() []string {
	switch {
	case c.gap == "":
		return nil
	case c.isLimitAGap():
		return []string{c.gap, c.limit}
	}
	return []string{c.gap}
}

// holds is false for a comparison with a value that is not known, whichever way it goes.
func (c condition) holds(f filler) bool {
	if c.platform != "" {
		return f.isOn(c.platform) != c.isNegated
	}
	if c.limit == "" {
		return f.valueOf(c.gap) != ""
	}
	limit := c.limit
	if c.isLimitAGap() {
		limit = f.valueOf(limit)
	}
	a, b := versionParts(f.valueOf(c.gap)), versionParts(limit)
	if len(a) == 0 || len(b) == 0 {
		return false
	}
	return (slices.Compare(a, b) < 0) == c.isBelow
}

var digits = text.Pattern(`\d+`)

func versionParts(s string) []int {
	return list.Map(digits().FindAllString(s, -1), func(part string) int {
		n, _ := strconv.Atoi(part)
		return n
	})
}
