package run

import (
	"fmt"
	"strings"

	"archc/archdb"
	"archc/archdb/text"
	"archc/cmd/archc/internal/report"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/process"
	"archc/compiler/record"
)

// Summary is how a run went.
type Summary struct {
	Status     process.Status
	Configured bool           // the command only configured
	Report     *survey.Report // nil if there was nothing to judge

	command process.Status
	sources []string
	slowest []string
	added   []archdb.Code
	fast    []record.Fast
	notes   []string // the shims' warnings and errors, which the build tool may have buried
	errors  []string
	targets []archdb.Target
	outputs []string
}

func (b *Build) summarise(status process.Status) *Summary {
	s := &Summary{Status: status, command: status, sources: compiled(b.events), slowest: slowest(b.events), targets: b.setup.Policy.Targets}
	for _, e := range b.events {
		s.added, s.notes = archdb.SortedCodes(append(s.added, e.Added...)), append(s.notes, e.Notes...)
		s.fast = append(s.fast, e.Fast...)
		if e.Error != "" {
			s.errors = append(s.errors, e.Error)
		}
	}
	s.notes, s.errors = distinct(s.notes), distinct(s.errors)
	return s
}

// Print writes the summary to out, and repeats the shims' own messages on log.
func (s *Summary) Print(out, log report.Printer) {
	const mostRepeated = 5
	repeat := func(label string, messages []string) {
		for _, message := range messages[:min(len(messages), mostRepeated)] {
			what, fix, hasFix := strings.Cut(message, "\nfix: ")
			if log.Message(label + what); hasFix {
				log.Fix(fix)
			}
		}
		if len(messages) > mostRepeated {
			log.Message(fmt.Sprintf("and %d more; --json lists them", len(messages)-mostRepeated))
		}
	}
	if !s.command.OK() {
		repeat("", s.errors)
		return
	}
	repeat("warning: ", s.notes)
	switch {
	case s.Configured:
		out.Message("nothing to verify yet; run the build through `archc run` too")
		return
	case len(s.sources) == 0:
		out.Message("no CUDA source was compiled")
	case len(s.added) == 0:
		out.Message(text.Count(len(s.sources), "CUDA source") + " compiled; no architecture had to be added")
	default:
		out.Message(text.Count(len(s.sources), "CUDA source") + " compiled; added " + text.List(s.added))
	}
	for _, line := range fastLines(s.fast) {
		out.Message(line)
	}
	if len(s.slowest) > 1 {
		out.Message("slowest: " + strings.Join(s.slowest, ", "))
	}
	out.Verdicts(s.Report, false)
}

// Answer is the JSON of `archc run`: that of verify, and what the build did.
type Answer struct {
	report.Verdicts
	Status     int           `json:"command_status"`
	Configured bool          `json:"configure_only"`
	Sources    []string      `json:"sources"`
	Added      []archdb.Code `json:"added"`
	Warnings   []string      `json:"warnings,omitempty"`
	Errors     []string      `json:"errors,omitempty"`
	Fast       []record.Fast `json:"fast,omitempty"`
}

// JSON converts the summary.
func (s *Summary) JSON() Answer {
	r := s.Report
	if r == nil {
		r = &survey.Report{OK: s.Status.OK(), Targets: s.targets}
	}
	return Answer{report.VerdictsOf(r), s.command.Code, s.Configured, append([]string{}, s.sources...), append([]archdb.Code{}, s.added...), s.notes, s.errors, s.fast}
}
