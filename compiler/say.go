package compiler

import (
	"os"
	"slices"
	"strings"

	"archc/internal/fix"
	"archc/internal/record"
	"archc/internal/text"
)

func say(message string) {
	var b strings.Builder
	for _, line := range text.Lines(message) {
		b.WriteString("archc: " + line + "\n")
	}
	_, _ = os.Stderr.WriteString(b.String())
}

// warn keeps a warning for `archc run`, and sees that the user reads it once: here, unless a build tool may hide it and
// the summary will have it.
func (s *Shim) warn(m fix.Message) {
	s.warning.Lock()
	defer s.warning.Unlock()
	if !slices.Contains(text.Strings(s.event.Warnings), m.String()) {
		s.event.Warnings = append(s.event.Warnings, m)
		if !s.isSilent && (record.SharesRunsStderr() || !record.RunPrintsWarnings()) && record.ClaimMessage(m.String()) {
			s.show("warning: ", m)
		}
	}
}

func (s *Shim) show(label string, m fix.Message) {
	say(label + m.String())
	if record.SharesRunsStderr() {
		s.event.Shown = append(s.event.Shown, m.String())
	}
}

// warnNow is for a shim that is about to become nvcc, and so tells `archc run` nothing.
func warnNow(m fix.Message) {
	if record.ClaimMessage(m.String()) {
		say("warning: " + m.String())
	}
}

// refuse says why the shim itself fails the line, and tells `archc run`.
func (s *Shim) refuse(err error) {
	m := fix.Of(err)
	s.show("", m)
	s.event.Failed, s.event.Refusal = true, &m
	record.Tell(s.event)
}
