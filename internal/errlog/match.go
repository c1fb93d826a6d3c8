package errlog

import (
	"slices"

	"archc/internal/list"
)

// Match is a signature that a log shows.
type Match struct {
	Signature
	Groups    [2]string // of the pattern that matched
	ByOldCode bool      // the log has only the signature's OldCode
	At        int       // how far into the log it first stands, as LastIndex counts
}

// Errors lists the known errors that the log shows, in the log's order. It leaves out an error that follows from
// another, and a warning beside an error that it does not know.
func (p passage) Errors() []Match {
	isVague := func(m Match) bool { return m.IsWeak || m.NeedsFault || m.IsWarning }
	isTelling := func(m Match) bool { return !isVague(m) && !m.IsHarmless }
	byText := p.byText()
	byNumber := list.Filter(p.byCode(), func(number Match) bool { // a text before it, or beside it, tells more
		end := p.endOfLine(p.endOfLine(number.At) + 1)
		return !slices.ContainsFunc(byText, func(m Match) bool { return isTelling(m) && m.At <= end })
	})
	found := firstOfEach(p.withoutAsides(slices.Concat(byText, byNumber)), nameOf)
	kept := list.Filter(found, func(m Match) bool {
		return !slices.ContainsFunc(found, func(other Match) bool { return slices.Contains(other.Hides, m.Name) })
	})
	slices.SortStableFunc(kept, inLogOrder)
	isWarning := func(m Match) bool { return m.IsWarning }
	switch {
	case slices.ContainsFunc(found, isTelling):
		return slices.DeleteFunc(kept, isVague)
	case slices.ContainsFunc(kept, isWarning) && p.hasAnyError():
		kept = slices.DeleteFunc(kept, isWarning)
	default: // a warning comes after any error
		kept = slices.Concat(slices.DeleteFunc(slices.Clone(kept), isWarning), list.Filter(kept, isWarning))
	}
	if list.Every(kept, func(m Match) bool { return m.IsHarmless }) {
		return append(p.lastResort(), kept...)
	}
	return kept
}

func nameOf(m Match) string { return m.Name }

func inLogOrder(a, b Match) int { return a.At - b.At }

// firstOfEach keeps the first of the items that have the same key.
func firstOfEach[T any, K comparable](items []T, key func(T) K) []T {
	return list.Map(list.Groups(items, key), func(group []T) T { return group[0] })
}

// byText lists the signatures whose words the log has. Words that are whole for one signature are not a clipped form of
// another's: the line was only wrapped.
func (p passage) byText() (found []Match) {
	rows := usualSignatures()
	whole := make([]hit, len(rows))
	hasWhole := make([]bool, len(rows))
	for i, s := range rows {
		whole[i], hasWhole[i] = p.find(s.Text)
	}
	for i, s := range rows {
		h, isThere := whole[i], hasWhole[i]
		if !isThere && p.mayBePaste() {
			h, isThere = p.findClipped(s.Text)
			isThere = isThere && !slices.ContainsFunc(whole, h.overlaps)
		}
		if isThere && p.allows(s) {
			found = append(found, p.withOwnCode(matchAt(s, h)))
		}
	}
	return found
}

// allows reports whether the log has what a signature needs beside its words, and nothing that rules it out.
func (p passage) allows(s Signature) bool {
	if len(s.Beside) > 0 && !p.has(s.Beside) || p.has(s.Unless) {
		return false
	}
	isNamed := func(shown Platform) bool { return slices.Contains(s.On, shown.Name) }
	return len(s.On) == 0 || slices.ContainsFunc(p.Platforms(), isNamed)
}

func matchAt(s Signature, h hit) Match {
	m := Match{Signature: s, At: h.at}
	copy(m.Groups[:], h.groups)
	return m
}

// AfterRun returns the match for a build that has failed under `archc run`. That has chosen the compilers and tried the
// cures, so neither it nor a look at this machine's compilers is left to advise.
func (m Match) AfterRun() Match {
	if m.Still != "" {
		m.Fix, m.Command, m.Needs = m.Still, "", ""
	}
	m.Look = list.Filter(m.Look, func(kind string) bool { return kind != "toolkit" && kind != "compiler" })
	return m
}
