package compiler

import (
	"os"
	"slices"
	"strings"

	"archc/archdb/fix"
	"archc/archdb/text"
	"archc/compiler/record"
)

func say(message string) {
	var b strings.Builder
	for _, line := range text.Lines(message) {
		b.WriteString("archc: " + line + "\n")
	}
	_, _ = os.Stderr.WriteString(b.String())
}

// warn says something once, and keeps it for `archc run`.
func (s *Shim) warn(m fix.Message) {
	if !slices.Contains(text.Strings(s.event.Warnings), m.String()) {
		s.event.Warnings = append(s.event.Warnings, m)
		say("warning: " + m.String())
	}
}

// refuse says why the shim itself fails the line, and tells `archc run`.
func (s *Shim) refuse(err error) {
	m := fix.Of(err)
	say(m.String())
	s.event.Failed, s.event.Refusal = true, &m
	record.Tell(s.event)
}
