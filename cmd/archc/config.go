package main

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
	"archc/internal/ui"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "config [flags]", Short: "Show each setting and where it came from", Example: "  archc config",
		Args: noArguments,
	}
	o := addOptions(cmd, targetFlags, buildFlags, verdictFlags)
	cmd.RunE = func(*cobra.Command, []string) error {
		p, err := o.policy()
		if err != nil {
			return err
		}
		return answer(o, configAnswerOf(p), func(out ui.Printer) { printConfig(out, p) })
	}
	return cmd
}

// configAnswer is the answer of `archc config`.
type configAnswer struct {
	Schema   int                          `json:"schema"`
	Policy   string                       `json:"policy"`
	Settings map[policy.Key]configSetting `json:"settings"`
	Rules    policy.Rules                 `json:"rules"`
}

// configSetting is a value and where it came from.
type configSetting struct {
	Value  json.RawMessage `json:"value"`
	Origin string          `json:"origin"`
}

// literal writes a setting's value, as JSON and TOML both would.
func literal(s policy.Setting) string {
	if s.List || len(s.Words) != 1 {
		return "[" + strings.Join(list.Map(s.Words, policy.QuoteTOML), ", ") + "]"
	}
	word := s.Words[0]
	n, err := strconv.Atoi(word)
	isNumber := err == nil && strconv.Itoa(n) == word && s.Key != policy.KeyDriver
	if isNumber || word == "true" || word == "false" {
		return word
	}
	return policy.QuoteTOML(word)
}

// configAnswerOf converts a policy.
func configAnswerOf(p *policy.Policy) configAnswer {
	c := configAnswer{ui.Schema, p.File, map[policy.Key]configSetting{}, append(policy.Rules{}, p.Rules...)}
	for _, s := range p.Settings() {
		c.Settings[s.Key] = configSetting{json.RawMessage(literal(s)), s.Origin}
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
