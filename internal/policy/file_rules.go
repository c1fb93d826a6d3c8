package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/text"
)

var ruleKeys = []string{"match", "project", "keep", "min", "targets", "allow_hollow", "package", "kernels"}

var ruleHeader = text.Pattern(`(?i)^\s*\[\[?\s*["']?rule\b`)

func (p parser) rules(value any, origin string) (Rules, error) {
	var tables []table
	switch v := value.(type) {
	case []table:
		tables = v
	case table:
		tables = []table{v}
	case []any:
		for _, item := range v {
			t, _ := item.(table)
			tables = append(tables, t)
		}
	default:
		return nil, fix.Advise("start each rule with a line [[rule]]").
			Errorf("%s: rule is not a value", origin)
	}
	var headers []int
	for i, line := range p.lines {
		if ruleHeader().MatchString(line) {
			headers = append(headers, i)
		}
	}
	rules := make(Rules, len(tables))
	for i, t := range tables {
		from := 0
		if i < len(headers) {
			from = headers[i]
			origin = fmt.Sprintf("%s:%d", p.path, from+1)
		}
		r := &rules[i]
		err := p.each(t, ruleKeys, from, func(key string, value any, origin string) error {
			if err := r.set(key, value); err != nil {
				return fmt.Errorf("%s: %w", origin, err)
			}
			return nil
		})
		switch {
		case err != nil:
			return nil, err
		case r.isForPrebuilt() && r.Project != "":
			return nil, fix.Advise("keep project for sources that are compiled here, or package for prebuilt code").
				Errorf("%s: this rule is for prebuilt code, which has no project", origin)
		case r.isForPrebuilt():
			saysMore := func(key string) bool {
				return !slices.Contains([]string{"match", "package", "kernels"}, strings.ToLower(key))
			}
			r.Keep = r.Keep || !slices.ContainsFunc(slices.Collect(maps.Keys(t)), saysMore)
		case r.Match == "" && r.Project == "":
			return nil, fix.Advise("add a line such as match = \"csrc/hopper/**\", or for prebuilt code package = \"vllm\"").
				Errorf("%s: this rule matches nothing", origin)
		case len(t) == 1, len(t) == 2 && r.Match != "" && r.Project != "":
			return nil, fix.Advise("add keep = true, min = \"sm_80\", targets = [...] or allow_hollow = true").
				Errorf("%s: this rule does nothing", origin)
		}
	}
	return rules, nil
}

func (r *Rule) set(key string, value any) error {
	words, err := toWords(key, value)
	if err != nil {
		return err
	}
	if key != "targets" && key != "kernels" && len(words) != 1 {
		return fix.Advise("write one rule for each").
			Errorf("%s takes one value, not a list", key)
	}
	switch key {
	case "match":
		r.Match, err = words[0], checkGlobs(words[0])
	case "project":
		r.Project, err = words[0], checkGlobs(words[0])
	case "package":
		r.Package, err = words[0], checkGlobs(words[0])
	case "kernels":
		r.Kernels = words
		if len(words) == 0 || slices.Contains(words, "") {
			err = fix.Advise("give a part of each kernel's name; `archc inspect --kernels` lists them").Errorf("kernels is empty")
		}
	case "keep":
		r.Keep, err = ParseBool(words[0])
	case "allow_hollow":
		r.AllowHollow, err = ParseBool(words[0])
	default:
		var archs []archdb.Arch
		archs, err = parseArchs(words)
		switch {
		case err != nil:
		case len(archs) == 0:
			err = fix.Advise("name an architecture, or write keep = true to add none").
				Errorf("%s is empty", key)
		case key == "min":
			r.Min = slices.MinFunc(archs, archdb.Arch.Compare)
		default:
			r.Targets = archs
		}
	}
	return err
}
