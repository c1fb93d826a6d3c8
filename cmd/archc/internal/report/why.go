package report

import (
	"fmt"
	"strings"

	"archc/archdb/text"
	"archc/cmd/archc/internal/why"
)

// Explanation is the answer of `archc why`.
type Explanation struct {
	Schema int          `json:"schema"`
	Known  bool         `json:"known"`
	Errors []KnownError `json:"errors"`
}

// KnownError is one that a log shows.
type KnownError struct {
	Name     string    `json:"name"`
	Code     int       `json:"code,omitempty"`
	Cause    string    `json:"cause"`
	Problems []Problem `json:"problems,omitempty"`
	Note     string    `json:"note,omitempty"`
	Remedy
}

// ExplanationOf words the errors in a log.
func ExplanationOf(errors []why.Error) Explanation {
	x := Explanation{Schema: Schema, Known: len(errors) > 0, Errors: []KnownError{}}
	for _, e := range errors {
		x.Errors = append(x.Errors, KnownError{e.Name, e.Code, e.Cause, problemsOf(e.Problems), noteOn(e), remedyOf(e.Fix)})
	}
	return x
}

func noteOn(e why.Error) string {
	switch {
	case e.Cleared != nil:
		return fmt.Sprintf("on this machine nothing is wrong with %s for %s, so the log is from another, or the code was compiled at run time",
			strings.Join(e.Cleared, ", "), text.List(e.ClearedFor))
	case e.OldCode != 0:
		return fmt.Sprintf("that is what error %d meant before CUDA 10.1", e.OldCode)
	}
	return ""
}

// Explanation writes each error's cause, and what on this machine is at fault or else the usual fix.
func (p Printer) Explanation(x Explanation) {
	if !x.Known {
		p.Line("archc knows no error in this log")
		p.remedy(Remedy{"give it the whole log if this is only a part; or check the machine", "archc doctor"})
	}
	for i, e := range x.Errors {
		if i > 0 && len(x.Errors[i-1].Problems) == 0 {
			p.Line("")
		}
		code := ""
		if e.Code != 0 {
			code = fmt.Sprintf(" (CUDA error %d)", e.Code)
		}
		p.line(cell{"cause: ", bold}, cell{text: e.Cause + code})
		if e.Note != "" {
			p.Line("note: " + e.Note)
		}
		if len(e.Problems) == 0 {
			p.remedy(e.Remedy)
			continue
		}
		p.Line("")
		p.problems(e.Problems)
	}
}
