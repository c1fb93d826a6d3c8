package main

import (
	"fmt"

	"archc/internal/files"
	"archc/internal/policy"
	"archc/internal/text"
	"archc/internal/ui"
)

// Init is the answer of `archc init`.
type Init struct {
	Schema  int      `json:"schema"`
	Path    string   `json:"path"`
	Targets []string `json:"targets"`
}

// InitOf describes a new policy file.
func InitOf(path string, s policy.Starter) Init {
	return Init{ui.Schema, files.Real(path), text.Strings(s.Targets)}
}

// printInit says what was written, and where its targets came from.
func printInit(p ui.Printer, path string, s policy.Starter) {
	p.Line(fmt.Sprintf("wrote %s for %s, from %s", path, text.List(s.Targets), s.Origin))
}
