package errlog

import (
	"slices"

	"archc/internal/text"
)

// startOfMessage is how programs mark a message, in passage.lower. Its first group is set for an error, and its second
// for a warning.
var startOfMessage = text.Pattern(
	`((?:error|exception(?:message)?|fatal|abort|panic|failed)[:\]!]|cmakeerror|panickedat|level=error)|` +
		`(warn)|info[:\]]|--`)

// quotation is a text that ends inside a message that somebody quotes.
var quotation = text.Pattern(`(?:got|get(?:ting)?|says?|shows?|error|message|with|:)'+[^']*$`)

// lastResort returns the first error, if any, in which a program words a common fault in a way of its own.
func (p passage) lastResort() []Match {
	var found []Match
	hasErrors := p.hasAnyError()
	for _, s := range lastResorts() {
		if h, isThere := p.findInError(s.Text, hasErrors); isThere && p.allows(s) {
			found = append(found, matchAt(s, h))
		}
	}
	if len(found) == 0 {
		return nil
	}
	return []Match{slices.MinFunc(found, inLogOrder)}
}

// findInError is find for the words that closely follow the start of an error. In a log without errors, a warning or a
// quotation will do.
func (p passage) findInError(patterns []pattern, hasErrors bool) (hit, bool) {
	const mostTries, farthest = 16, 100
	for _, each := range patterns {
		for _, at := range each.whole.placesIn(p.lower, mostTries) {
			before := p.lower[max(0, at[0]-farthest):at[0]]
			isError, isWarning := lastStartIn(before)
			if isError || !hasErrors && (isWarning || quotation().MatchString(before)) {
				return p.hitAt(at), true
			}
		}
	}
	return hit{}, false
}

// lastStartIn tells the kind of the message that a text ends in.
func lastStartIn(s string) (isError, isWarning bool) {
	starts := startOfMessage().FindAllStringSubmatch(s, -1)
	if len(starts) == 0 {
		return false, false
	}
	last := starts[len(starts)-1]
	return last[1] != "", last[2] != ""
}
