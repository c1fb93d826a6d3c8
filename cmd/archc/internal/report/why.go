package report

import (
	"fmt"

	"archc/cmd/archc/internal/why"
)

// Explanation is the answer of `archc why`.
type Explanation struct {
	Schema int         `json:"schema"`
	Known  bool        `json:"known"`
	Errors []why.Error `json:"errors"`
}

// Explanation writes each error's cause, and what on this machine is at fault or else the usual fix.
func (p Printer) Explanation(x Explanation) {
	if !x.Known {
		p.Line("archc knows no error in this log")
		p.paste("give it the whole log if this is only a part; or check the machine", "archc doctor")
	}
	for i, e := range x.Errors {
		if i > 0 && x.Errors[i-1].Problems == nil {
			p.Line("")
		}
		code := ""
		if e.Code != 0 {
			code = fmt.Sprintf(" (CUDA error %d)", e.Code)
		}
		if p.line(cell{"cause: ", bold}, cell{text: e.Cause + code}); e.Note != "" {
			p.Line("note: " + e.Note)
		}
		if e.Problems == nil {
			p.paste(e.Fix, e.Command)
			continue
		}
		p.Line("")
		p.Problems(e.Problems)
	}
}
