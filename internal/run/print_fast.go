package run

import (
	"fmt"

	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/text"
)

// fastLines counts what `fast` did, with a line for each outcome. A check has lines for each level.
func fastLines(all []record.Fast) []string {
	var underMax []record.Fast
	for _, f := range all {
		if f.Max != nil {
			underMax = append(underMax, *f.Max)
		}
	}
	if len(underMax) == 0 {
		return outcomeLines("fast", all)
	}
	return append(outcomeLines("fast = true", all), outcomeLines(`fast = "max"`, underMax)...)
}

func outcomeLines(level string, all []record.Fast) []string {
	var lines []string
	for _, kind := range []struct {
		outcome record.FastOutcome
		verb    string
	}{
		{record.Used, "used for"},
		{record.Same, "gives nvcc's own code for"},
		{record.SteppedAside, "stepped aside for"},
		{record.FellBack, "fell back for"},
		{record.Differs, "gives other code than nvcc for"},
	} {
		these := list.Filter(all, func(f record.Fast) bool { return f.Outcome == kind.outcome })
		if len(these) > 0 {
			count := text.Count(len(these), "source")
			lines = append(lines, fmt.Sprintf("%s %s %s: %s", level, kind.verb, count, fastDetail(these)))
		}
	}
	return lines
}

// fastDetail gives the reasons for one outcome, or else counts what was trimmed.
func fastDetail(alike []record.Fast) string {
	const mostNamed = 3
	trimmed := 0
	var reasons []string
	for _, f := range alike {
		trimmed += f.Trimmed
		if f.Outcome == record.SteppedAside {
			reasons = append(reasons, f.Why)
		} else if f.Why != "" {
			reasons = append(reasons, fmt.Sprintf("%s (%s)", f.Source, f.Why))
		}
	}
	if len(reasons) == 0 {
		return text.Count(trimmed, "architecture") + " trimmed"
	}
	return text.Few(list.Distinct(reasons), mostNamed)
}
