package main

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
	"archc/internal/ui"
)

// Config is the answer of `archc config`.
type Config struct {
	Schema   int                    `json:"schema"`
	Policy   string                 `json:"policy"`
	Settings map[policy.Key]Setting `json:"settings"`
	Rules    policy.Rules           `json:"rules"`
}

// Setting is a value and where it came from.
type Setting struct {
	Value  json.RawMessage `json:"value"`
	Origin string          `json:"origin"`
}

// literal writes a setting's value, as JSON and TOML both would.
func literal(s policy.Setting) string {
	if s.List || len(s.Words) != 1 {
		return "[" + strings.Join(list.Map(s.Words, policy.QuoteTOML), ", ") + "]"
	}
	word := s.Words[0]
	if n, err := strconv.Atoi(word); err == nil && strconv.Itoa(n) == word && s.Key != policy.KeyDriver || word == "true" || word == "false" {
		return word
	}
	return policy.QuoteTOML(word)
}

// ConfigOf converts a policy.
func ConfigOf(p *policy.Policy) Config {
	c := Config{ui.Schema, p.File, map[policy.Key]Setting{}, append(policy.Rules{}, p.Rules...)}
	for _, s := range p.Settings() {
		c.Settings[s.Key] = Setting{json.RawMessage(literal(s)), s.Origin}
	}
	return c
}

// printConfig writes each setting with its origin, in the form of a policy file.
func printConfig(p ui.Printer, pol *policy.Policy) {
	p.Line("# policy file: " + cmp.Or(pol.File, "none"))
	var rows [][]ui.Cell
	for _, s := range pol.Settings() {
		rows = append(rows, ui.Plain.Row(string(s.Key)+" = "+literal(s), "# "+s.Origin))
	}
	p.Table("", rows)
	for _, rule := range pol.Rules {
		for _, line := range text.Lines("\n" + rule.String()) {
			p.Line(line)
		}
	}
}
