package record

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"time"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// JournalVariable names the file in which shims tell `archc run` what they did.
const JournalVariable = "ARCHC_JOURNAL"

// Event is one call of the shim that compiled or linked.
type Event struct {
	Dir     string        `json:"dir"`
	Sources []string      `json:"sources,omitempty"`
	Outputs []string      `json:"outputs,omitempty"`
	Added   []archdb.Code `json:"added,omitempty"`
	Steps   []Step        `json:"steps,omitempty"`
	Whole   string        `json:"whole,omitempty"` // why the line went to nvcc whole
	Fast    []Fast        `json:"fast,omitempty"`
	Failed  bool          `json:"failed,omitempty"`

	WantsUnset string `json:"wants_unset,omitempty"` // the variable without which the build should start again

	Entries       []Entry  `json:"entries,omitempty"`       // of the containers that it compiled
	Loose         bool     `json:"loose,omitempty"`         // it was left to make one architecture's cubin, PTX or the like
	Intermediates []string `json:"intermediates,omitempty"` // how the paths of the files that --keep leaves start
	Shown         []string `json:"shown,omitempty"`         // the messages that went straight to the stderr of `archc run`

	Warnings []fix.Message `json:"warnings,omitempty"` // a quiet pip hides them, so `archc run` repeats them
	Refusal  *fix.Message  `json:"refusal,omitempty"`  // the shim's own error

	// The same two as text. A build folder may still have a shim that writes or an archc that reads only these.
	Notes []string `json:"notes,omitempty"`
	Error string   `json:"error,omitempty"`
}

// MayRestartVariable tells the shims that `archc run` will start the build again if one of them WantsUnset.
const MayRestartVariable = "ARCHC_MAY_RESTART"

// withPaths returns the event with each path changed.
func (e Event) withPaths(change func(string) string) Event {
	e.Dir, e.Entries = change(e.Dir), withPaths(e.Entries, change)
	e.Sources, e.Outputs = list.Map(e.Sources, change), list.Map(e.Outputs, change)
	e.Intermediates = list.Map(e.Intermediates, change)
	return e
}

// Step is one program that the shim ran.
type Step struct {
	Name    string    `json:"name"`
	Start   time.Time `json:"start"`
	Seconds float64   `json:"seconds"`
	CPU     float64   `json:"cpu"`
	Memory  int64     `json:"memory"`
	Needs   []int     `json:"needs,omitempty"` // earlier steps
	Node    string    `json:"node,omitempty"`  // of the cluster, if it ran there
}

// Tell appends an event to the journal, if there is one. The one write keeps events of parallel shims whole.
func Tell(e Event) {
	if e.Warnings != nil {
		e.Notes = text.Strings(e.Warnings)
	}
	if e.Refusal != nil {
		e.Error = e.Refusal.String()
	}
	f, err := os.OpenFile(os.Getenv(JournalVariable), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return
	}
	_ = json.NewEncoder(f).Encode(e.withPaths(text.EscapeBytes))
	_ = f.Close()
}

// Journal reads the events so far.
func Journal(path string) []Event {
	data, _ := os.ReadFile(path)
	var events []Event
	for line := range bytes.Lines(data) {
		var e Event
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		if e.Warnings == nil {
			for _, note := range e.Notes {
				e.Warnings = append(e.Warnings, fix.Message{Text: note})
			}
		}
		if e.Refusal == nil && e.Error != "" {
			e.Refusal = &fix.Message{Text: e.Error}
		}
		events = append(events, e.withPaths(text.UnescapeBytes))
	}
	return events
}

// Join puts the steps of a later run after those of an earlier one.
func Join(earlier, later []Step) []Step {
	all := slices.Clone(earlier)
	for _, step := range later {
		step.Needs = slices.Clone(step.Needs)
		for i := range step.Needs {
			step.Needs[i] += len(earlier)
		}
		all = append(all, step)
	}
	return all
}
