package errlog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

// In lists the errors that a log shows, in the table's order. Those that follow from another one are left out.
func In(l Log) []Match {
	found := byText(l)
	isTelling := func(m Match) bool { return !m.IsWeak && !m.IsHarmless && !m.NeedsFault }
	if !slices.ContainsFunc(found, isTelling) {
		found = append(byCode(l), found...)
	}
	hasTelling := slices.ContainsFunc(found, isTelling)
	return list.Filter(found, func(m Match) bool {
		hides := func(other Match) bool { return slices.Contains(other.Hides, m.Name) }
		return !slices.ContainsFunc(found, hides) && (!hasTelling || !m.IsWeak && !m.NeedsFault)
	})
}

func byText(l Log) []Match {
	has := func(patterns []Pattern) bool { _, found := l.Find(patterns); return found }
	var found []Match
	for _, s := range all() {
		groups, ok := l.Find(s.Text)
		isKnown := slices.ContainsFunc(found, func(m Match) bool { return m.Name == s.Name })
		if ok && !isKnown && (s.Beside == nil || has(s.Beside)) && !has(s.Unless) {
			m := Match{Signature: s}
			copy(m.Groups[:], groups)
			found = append(found, m)
		}
	}
	return found
}

func byCode(l Log) []Match {
	var found []Match
	codes := codesIn(l)
	for _, s := range all() {
		isNew, isOld := s.Code != 0 && slices.Contains(codes, s.Code), s.OldCode != 0 && slices.Contains(codes, s.OldCode)
		if (isNew || isOld) && !slices.ContainsFunc(found, func(m Match) bool { return m.Name == s.Name }) {
			found = append(found, Match{Signature: s, ByOldCode: !isNew})
		}
	}
	return found
}

// A number counts beside CUDA's name, or as all that there is: make and HTTP have their own errors 98 and 500.
var (
	cudaCode = text.Pattern(`cu(?:result|da[\w:()., ]{0,50}?(?:error|err|status|code|result|returned|failure|success))(?:_t|\(\))?[ :=(#\[]{1,3}(\d{1,3})\b(?:[^.]|\. |\.?$)`)
	onlyCode = text.Pattern(`^(?:(?:error|code|status)[ :=#(]*)*(\d{1,3})[).]?$`)
)

func codesIn(l Log) []int {
	var codes []int
	words := strings.ToLower(l.Words())
	for _, expr := range []*regexp.Regexp{cudaCode(), onlyCode()} {
		for _, at := range expr.FindAllStringSubmatchIndex(words, -1) {
			// Today's 8 is about the profiler.
			if around := words[at[0]:min(len(words), at[1]+20)]; !strings.Contains(around, "profiler") && !strings.Contains(words[at[0]:at[1]], "http") {
				code, _ := strconv.Atoi(words[at[2]:at[3]])
				codes = append(codes, code)
			}
		}
	}
	return codes
}
