package fix

import (
	"encoding/json"
	"errors"
	"fmt"
)

// ID names a kind of problem, so that no code has to decide by its words.
type ID string

// Problem is a problem in words, with its fix if it has one.
type Problem struct {
	ID   ID // empty where nothing has to tell this problem from others
	Text string
	Fix  Fix
}

// String is the text of every error and warning: the problem, and then its fix on a new line.
func (m Problem) String() string {
	if m.Fix.IsZero() {
		return m.Text
	}
	return m.Text + "\nfix: " + m.Fix.String()
}

// Errorf is fmt.Errorf for an error that carries this fix.
func (f Fix) Errorf(format string, args ...any) error {
	return &fixable{cause: fmt.Errorf(format, args...), fix: f}
}

type fixable struct {
	cause error
	fix   Fix
}

func (e *fixable) Error() string { return e.cause.Error() }
func (e *fixable) Unwrap() error { return e.cause }

// Of returns what an error says, with the outermost fix that it carries. Whatever shows an error to the user calls it,
// since an error's own text has no fix.
func Of(err error) Problem {
	m := Problem{Text: err.Error()}
	if carrier, ok := errors.AsType[*fixable](err); ok {
		m.Fix = carrier.fix
	}
	return m
}

// stored is a message as a shim hands it to `archc run`.
type stored struct {
	Text    string `json:"text"`
	Advice  string `json:"advice,omitempty"`
	Command string `json:"command,omitempty"`
	Rule    string `json:"rule,omitempty"`
}

type storedRule string

func (r storedRule) String() string { return string(r) }

// MarshalJSON writes the message's parts.
func (m Problem) MarshalJSON() ([]byte, error) {
	s := stored{Text: m.Text, Advice: m.Fix.Advice, Command: m.Fix.Command.String()}
	if m.Fix.Rule != nil {
		s.Rule = m.Fix.Rule.String()
	}
	return json.Marshal(s)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (m *Problem) UnmarshalJSON(data []byte) error {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	*m = Problem{Text: s.Text, Fix: Fix{Advice: s.Advice, Command: Shell(s.Command)}}
	if s.Rule != "" {
		m.Fix.Rule = storedRule(s.Rule)
	}
	return nil
}
