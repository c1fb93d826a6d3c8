package report

import (
	"fmt"

	"archc/archdb/files"
	"archc/archdb/policy"
	"archc/archdb/text"
)

// Init is the answer of `archc init`.
type Init struct {
	Schema  int      `json:"schema"`
	Path    string   `json:"path"`
	Targets []string `json:"targets"`
}

// InitOf describes a new policy file.
func InitOf(path string, s policy.Starter) Init {
	return Init{Schema, files.Real(path), text.Strings(s.Targets)}
}

// Init says what was written, and where its targets came from.
func (p Printer) Init(path string, s policy.Starter) {
	p.Line(fmt.Sprintf("wrote %s for %s, from %s", path, text.List(s.Targets), s.Origin))
}
