package run

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/gate"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verify"
)

// JSON is the JSON of `archc run`: that of verify, and what the build did.
type JSON struct {
	verify.Verdicts
	Status     int            `json:"command_status"`
	Configured bool           `json:"configure_only"`
	Sources    []string       `json:"sources"`
	Added      []archdb.Code  `json:"added"`
	Asked      []archdb.Code  `json:"asked"`
	Made       []archdb.Code  `json:"made"`
	Unjudged   gate.Unjudged  `json:"unjudged"`
	Warnings   []string       `json:"warnings,omitempty"`
	Errors     []string       `json:"errors,omitempty"`
	Fast       []record.Fast  `json:"fast,omitempty"`
	Nodes      map[string]int `json:"steps_by_node,omitempty"`
}

// shimWork is what all of a build's shims told.
type shimWork struct {
	sources            []string
	added              []archdb.Code
	fast               []record.Fast
	nodes              map[string]int // how many steps each ran
	warnings, refusals []fix.Message  // each once
	shown              []string       // those of them that the user has seen
}

func sumUp(events []record.Event) shimWork {
	w := shimWork{sources: gate.Compiled(events), nodes: map[string]int{}}
	for _, e := range events {
		w.added = archdb.SortedCodes(append(w.added, e.Added...))
		w.shown = append(w.shown, e.Shown...)
		w.fast = append(w.fast, e.Fast...)
		w.warnings = append(w.warnings, e.Warnings...)
		for _, step := range e.Steps {
			if step.Node != "" {
				w.nodes[step.Node]++
			}
		}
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

// JSONOf converts a run's result.
func JSONOf(r Result) JSON {
	verdicts := &verify.Report{OK: r.Status.OK(), Targets: r.Targets}
	if r.Verdicts != nil {
		verdicts, _ = explained(r.Verdicts, r.Decision, false)
	}
	w := sumUp(r.Events)
	return JSON{
		Verdicts: verify.VerdictsOf(verdicts), Status: r.Command.Code, Configured: r.Decision.Outcome == gate.NothingToJudge,
		Sources: append([]string{}, w.sources...), Added: append([]archdb.Code{}, w.added...),
		Asked: append([]archdb.Code{}, r.Decision.Asked...), Made: append([]archdb.Code{}, r.Decision.Made...), Unjudged: append(gate.Unjudged{}, r.Decision.Unjudged...),
		Warnings: text.Strings(append(w.warnings, notices(r.Decision)...)), Errors: text.Strings(w.refusals), Fast: w.fast, Nodes: w.nodes,
	}
}

func notices(d gate.Decision) []fix.Message {
	var messages []fix.Message
	for _, n := range d.Notices {
		messages = append(messages, fix.Message{Text: wordCause(n.Cause), Fix: n.Fix})
	}
	return messages
}

// Print writes a run's summary. It first writes on log those of the shims' own messages that the user has not seen.
func Print(p ui.Printer, r Result, all bool, log ui.Printer) {
	w, d := sumUp(r.Events), r.Decision
	isNews := func(m fix.Message) bool { return !slices.Contains(w.shown, m.String()) }
	printRepeat(log, "warning: ", append(notices(d), list.Filter(w.warnings, isNews)...))
	if !r.Command.OK() {
		printRepeat(log, "", list.Filter(w.refusals, isNews))
		return
	}
	if d.Outcome == gate.NothingToJudge {
		p.Message("nothing to verify yet; run the build through `archc run` too")
	} else {
		printWork(p, w, r)
		verdicts, causes := explained(r.Verdicts, d, true)
		verify.PrintFindings(p, verdicts, causes, all)
		if d.Swallowed == nil || !r.Verdicts.OK {
			verify.PrintConclusion(p, verdicts)
		}
	}
	if swallowed := distinctMessages(d.Swallowed); swallowed != nil {
		printRepeat(p, "", list.Filter(swallowed, isNews))
		names := list.Map(swallowed, func(m fix.Message) string { return m.Text })
		p.Cells(ui.Red.Cell("not ok"), ui.Cell{Text: fmt.Sprintf(": the build went on without %s that archc made fail: %s",
			text.Count(len(d.Swallowed), "compile"), text.Few(names, 1))})
	}
}

// printWork says what the shims did, and what the gate did not judge.
func printWork(p ui.Printer, w shimWork, r Result) {
	compiled := text.Count(len(w.sources), "CUDA source") + " compiled"
	loose := len(list.Filter(r.Events, func(e record.Event) bool { return e.Loose }))
	switch {
	case len(w.sources) == 0 && loose > 0:
	case len(w.sources) == 0:
		p.Message("no CUDA source was compiled through the shim")
	case len(w.added) == 0:
		p.Message(compiled + "; no architecture had to be added")
	default:
		p.Message(compiled + "; added " + text.List(w.added))
	}
	if loose > 0 {
		p.Message(text.Count(loose, "compile") + " for a single architecture, such as -ptx or -cubin, ran unchanged")
	}
	switch d := r.Decision; {
	case d.Asked != nil && slices.Equal(d.Asked, d.Made):
		p.Message("asked for and made " + text.List(d.Made))
	case d.Asked != nil && d.Made != nil:
		p.Message(fmt.Sprintf("asked for %s; made %s", text.List(d.Asked), text.List(d.Made)))
	case d.Made != nil && w.added != nil:
		p.Message("the build asked only for what archc gave it; made " + text.List(d.Made))
	case d.Made != nil:
		p.Message("made " + text.List(d.Made))
	}
	for _, line := range fastLines(w.fast) {
		p.Message(line)
	}
	if len(w.nodes) > 0 {
		const mostNamed = 4
		counts := list.Map(slices.Sorted(maps.Keys(w.nodes)), func(node string) string { return fmt.Sprintf("%d on %s", w.nodes[node], node) })
		p.Message(fmt.Sprintf("steps ran on %s: %s", text.Count(len(w.nodes), "node"), text.Few(counts, mostNamed)))
	} else if r.Remote == policy.RemoteSlurm && len(w.sources) > 0 {
		p.Message("no step ran on the cluster; none does for a cached result, for a line that also links, or once the job is out of steps")
	}
	if sources := slowest(r.Events); len(sources) > 1 {
		p.Message("slowest: " + strings.Join(sources, ", "))
	}
	for _, s := range r.Decision.Unjudged {
		p.Message("not judged: " + wordSkipped(s))
	}
}

var skips = map[gate.Skip]struct{ noun, which string }{
	gate.Ignored:      {"path", "that the policy ignores"},
	gate.UnknownForm:  {"file", "in a form that archc cannot read"},
	gate.Gone:         {"compiled source", "whose code is in no file that archc found"},
	gate.Unlinked:     {"object", "whose code is in no library or program that archc found"},
	gate.OlderFile:    {"file", "with device code that this build has not been seen to make"},
	gate.OlderArchive: {"archive", "that this build has not been seen to make"},
	gate.Dependency:   {"cubin or PTX file", "that came with dependencies"},
	gate.OtherBuild:   {"folder", "that another tool builds"},
	gate.TooLarge:     {"folder", "too large to search to the end"},
}

func wordSkipped(s gate.Skipped) string {
	words := text.Count(s.Count, skips[s.Reason].noun) + " " + skips[s.Reason].which
	if s.Reason == gate.Unlinked {
		words = "the link of " + words
	}
	if s.Paths != nil {
		words += ": " + text.Printable(text.Few(list.Map(s.Paths, ui.ShortPath), 3))
	}
	return words
}

func printRepeat(p ui.Printer, label string, messages []fix.Message) {
	const most = 10
	for _, m := range messages[:min(len(messages), most)] {
		p.Message(label + m.Text)
		p.Fix(m.Fix)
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
	return list.Map(events[:min(most, len(events))], func(e record.Event) string {
		return fmt.Sprintf("%s %.1f s", filepath.Base(e.Sources[0]), seconds(e))
	})
}

// ShowProgress counts a build's compiled sources on a terminal. It writes whole lines, as the build writes there too.
func ShowProgress(p ui.Printer, compiled func() []string) (stop func()) {
	if !p.IsTerminal {
		return func() {}
	}
	reported, start := 0, time.Now()
	return ui.Every(5*time.Second, func() {
		if sources := compiled(); len(sources) > reported {
			reported = len(sources)
			p.Message(fmt.Sprintf("%s compiled in %s, the last %s", text.Count(reported, "CUDA source"),
				time.Since(start).Round(time.Second), text.Printable(filepath.Base(sources[reported-1]))))
		}
	})
}
