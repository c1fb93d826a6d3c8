package edit

import (
	"slices"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/record"
	"archc/internal/verify"
)

// Result is the answer.
type Result struct {
	Request
	Outcome
	LeftAlone []PathNote    // the stores that were not entered
	Verdicts  verify.Report // on the results, and after a dry run on the inputs
	OK        bool          // the targets are served, or would be
}

// Outcome is what became of some files.
type Outcome struct {
	Changes   []Change
	Wheels    []Change   // the sizes of the wheels that were written
	Losses    []PathNote // attributes that the user may not give to a copy, by the path that still has them
	Unwritten []string   // the outputs of named files that were refused
}

func (o *Outcome) add(more Outcome) {
	o.Changes = append(o.Changes, more.Changes...)
	o.Wheels = append(o.Wheels, more.Wheels...)
	o.Losses = append(o.Losses, more.Losses...)
	o.Unwritten = append(o.Unwritten, more.Unwritten...)
}

func (o *Outcome) hasEdit() bool {
	return slices.ContainsFunc(o.Changes, func(c Change) bool { return c.IsEdited })
}

func (o *Outcome) setOutput(output string) {
	for i := range o.Changes {
		o.Changes[i].Output = output
	}
}

// Failures lists the files that could not be read or written.
func (o *Outcome) Failures() []Change {
	return list.Filter(o.Changes, func(c Change) bool { return c.Err != nil })
}

// PathNote is a store that was not entered, or an attribute that a file's copy lacks.
type PathNote struct {
	Path string `json:"path"`
	What string `json:"what"`
}

// Change is what became of one file with device code.
type Change struct {
	Location files.Location `json:"-"`
	Output   string         `json:"output,omitempty"` // the file on disk that has the result, if that is another
	IsEdited bool           `json:"edited"`           // or would be
	Before   int64          `json:"size_before,omitempty"`
	After    int64          `json:"size_after,omitempty"` // zero where a dry run cannot tell
	patch.Summary
	Refusals []patch.Refusal `json:"-"`
	Err      error           `json:"-"` // of reading or writing, which says nothing of the file

	entries []record.Entry // for the build's record, of the new containers
}

// givenUp is the change of a file that stays as it is for an error, which may be a refusal.
func givenUp(at files.Location, err error) Change {
	if refusal, ok := patch.RefusalOf(err); ok {
		return Change{Location: at, Refusals: []patch.Refusal{refusal}}
	}
	return Change{Location: at, Err: err}
}

func (c Change) path() string { return c.Location.String() }

// isTurnedDown reports whether something kept the file from being edited at all.
func (c Change) isTurnedDown() bool {
	hasObstacle := len(c.Refusals) > 0 || c.Err != nil
	return hasObstacle && !c.IsEdited
}

func (c Change) isDamaged() bool {
	return slices.ContainsFunc(c.Refusals, func(r patch.Refusal) bool { return r.Reason == patch.Damaged })
}

// Edits is the JSON of `archc slim` and `archc repair`: that of verify, and what became of each file.
type Edits struct {
	verify.JSON
	DryRun    bool       `json:"dry_run"`
	Edits     []FileEdit `json:"edits"`
	LeftAlone []PathNote `json:"left_alone,omitempty"`
	NotCopied []PathNote `json:"not_copied,omitempty"`
}

// FileEdit is the JSON of a change.
type FileEdit struct {
	Path string `json:"path"`
	Change
	Refusals []Refusal `json:"refusals,omitempty"`
	Error    string    `json:"error,omitempty"`
}

// Refusal is the JSON of a patch.Refusal.
type Refusal struct {
	Reason  patch.Reason `json:"reason"`
	Message string       `json:"message"`
	Fix     string       `json:"fix"`
}

// EditsOf returns the JSON of a result.
func EditsOf(r *Result) Edits {
	e := Edits{
		JSON:      verify.JSONOf(r.Verdicts),
		DryRun:    r.DryRun,
		Edits:     list.Map(r.Changes, fileEditOf),
		LeftAlone: r.LeftAlone,
		NotCopied: r.Losses,
	}
	e.OK = r.OK
	return e
}

func fileEditOf(c Change) FileEdit {
	f := FileEdit{Path: c.path(), Change: c}
	for _, r := range c.Refusals {
		f.Refusals = append(f.Refusals, Refusal{Reason: r.Reason, Message: r.Text, Fix: r.Fix.String()})
	}
	if c.Err != nil {
		f.Error = c.Err.Error()
	}
	return f
}
