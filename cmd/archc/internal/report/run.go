package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/cmd/archc/internal/gate"
	"archc/cmd/archc/internal/run"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/record"
)

// Run is the JSON of `archc run`: that of verify, and what the build did.
type Run struct {
	Verdicts
	Status     int           `json:"command_status"`
	Configured bool          `json:"configure_only"`
	Sources    []string      `json:"sources"`
	Added      []archdb.Code `json:"added"`
	Warnings   []string      `json:"warnings,omitempty"`
	Errors     []string      `json:"errors,omitempty"`
	Fast       []record.Fast `json:"fast,omitempty"`
}

// shimWork is what all of a build's shims told.
type shimWork struct {
	sources            []string
	added              []archdb.Code
	fast               []record.Fast
	warnings, refusals []fix.Message // each once
}

func sumUp(events []record.Event) shimWork {
	w := shimWork{sources: gate.Compiled(events)}
	for _, e := range events {
		w.added = archdb.SortedCodes(append(w.added, e.Added...))
		w.fast = append(w.fast, e.Fast...)
		w.warnings = append(w.warnings, e.Warnings...)
		if e.Refusal != nil {
			w.refusals = append(w.refusals, *e.Refusal)
		}
	}
	w.warnings, w.refusals = distinctMessages(w.warnings), distinctMessages(w.refusals)
	return w
}

func distinctMessages(messages []fix.Message) []fix.Message {
	slices.SortFunc(messages, func(a, b fix.Message) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(messages, func(a, b fix.Message) bool { return a.String() == b.String() })
}

// RunOf converts a run's result.
func RunOf(r run.Result) Run {
	verdicts := &survey.Report{OK: r.Status.OK(), Targets: r.Targets}
	if r.Verdicts != nil {
		verdicts = explained(r.Verdicts, r.Decision)
	}
	w := sumUp(r.Events)
	return Run{
		Verdicts: VerdictsOf(verdicts), Status: r.Command.Code, Configured: r.Decision.Outcome == gate.NothingToJudge,
		Sources: append([]string{}, w.sources...), Added: append([]archdb.Code{}, w.added...),
		Warnings: text.Strings(w.warnings), Errors: text.Strings(w.refusals), Fast: w.fast,
	}
}

// Run writes a run's summary. It first repeats the shims' own messages on log, since a build tool may have buried them.
func (p Printer) Run(r run.Result, log Printer) {
	w := sumUp(r.Events)
	if !r.Command.OK() {
		log.repeat("", w.refusals)
		return
	}
	log.repeat("warning: ", w.warnings)
	compiled := text.Count(len(w.sources), "CUDA source") + " compiled"
	switch {
	case r.Decision.Outcome == gate.NothingToJudge:
		p.Message("nothing to verify yet; run the build through `archc run` too")
		return
	case len(w.sources) == 0:
		p.Message("no CUDA source was compiled")
	case len(w.added) == 0:
		p.Message(compiled + "; no architecture had to be added")
	default:
		p.Message(compiled + "; added " + text.List(w.added))
	}
	for _, line := range fastLines(w.fast) {
		p.Message(line)
	}
	if sources := slowest(r.Events); len(sources) > 1 {
		p.Message("slowest: " + strings.Join(sources, ", "))
	}
	p.Verdicts(explained(r.Verdicts, r.Decision), false)
}

func (p Printer) repeat(label string, messages []fix.Message) {
	const most = 5
	for _, m := range messages[:min(len(messages), most)] {
		p.Message(label + m.Text)
		p.fix(m.Fix)
	}
	if len(messages) > most {
		p.Message(fmt.Sprintf("and %d more; --json lists them", len(messages)-most))
	}
}

// slowest names the sources whose steps took longest. Time spent waiting for a CPU does not count.
func slowest(events []record.Event) []string {
	const most = 3
	seconds := func(e record.Event) (total float64) {
		for _, s := range e.Steps {
			total += s.Seconds
		}
		return total
	}
	events = list.Filter(events, func(e record.Event) bool { return len(e.Sources) > 0 && len(e.Steps) > 0 })
	slices.SortStableFunc(events, func(a, b record.Event) int { return cmp.Compare(seconds(b), seconds(a)) })
	return text.Map(events[:min(most, len(events))], func(e record.Event) string {
		return fmt.Sprintf("%s %.1f s", filepath.Base(e.Sources[0]), seconds(e))
	})
}
