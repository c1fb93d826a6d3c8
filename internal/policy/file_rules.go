package policy

import (
	"cmp"
	"maps"
	"slices"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/text"
)

var ruleKeys = []string{"match", "project", "keep", "min", "targets", "allow_hollow", "package", "kernels"}

var ruleHeader = text.Pattern(`(?i)^\s*\[\[?\s*["']?rule\b`)

// rules reads the value of the key rule, which is set at origin.
func (p parser) rules(value any, origin string) (Rules, error) {
	tables, ok := tablesIn(value)
	if !ok {
		return nil, fix.Advise("start each rule with a line [[rule]]").Errorf("%s: rule is not a value", origin)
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
			origin = p.origin(from)
		}
		err := p.each(t, ruleKeys, from, func(key string, value any, origin string) error {
			return errorAt(origin, rules[i].set(key, value))
		})
		if err := cmp.Or(err, errorAt(origin, rules[i].complete(t))); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

// tablesIn takes [[rule]], [rule], and a list of inline tables.
func tablesIn(value any) (tables []table, ok bool) {
	switch v := value.(type) {
	case []table:
		return v, true
	case table:
		return []table{v}, true
	case []any:
		for _, item := range v {
			t, _ := item.(table)
			tables = append(tables, t)
		}
		return tables, true
	}
	return nil, false
}

// complete checks a rule whose keys have all been set from a table. A rule for prebuilt code that only names the code
// gets Keep.
func (r *Rule) complete(t table) error {
	doesSomething := slices.ContainsFunc(slices.Collect(maps.Keys(t)), func(key string) bool {
		return !slices.Contains([]string{"match", "project", "package", "kernels"}, normal(key))
	})
	switch {
	case r.isForPrebuilt() && r.Project != "":
		return fix.Advise("keep project for sources that are compiled here, or package for prebuilt code").
			Errorf("this rule is for prebuilt code, which has no project")
	case r.isForPrebuilt():
		r.Keep = r.Keep || !doesSomething
	case r.Match == "" && r.Project == "":
		return fix.Advise(`add a line such as match = "csrc/hopper/**", or for prebuilt code package = "vllm"`).
			Errorf("this rule matches nothing")
	case !doesSomething:
		return fix.Advise(`add keep = true, min = "sm_80", targets = [...] or allow_hollow = true`).
			Errorf("this rule does nothing")
	}
	return nil
}

// set reads one key of a rule.
func (r *Rule) set(key string, value any) error {
	words, err := toWords(key, value)
	if err != nil {
		return err
	}
	if key != "targets" && key != "kernels" && len(words) != 1 {
		return fix.Advise("write one rule for each").Errorf("%s takes one value, not a list", key)
	}
	switch key {
	case "match":
		r.Match = words[0]
		return checkGlobs(r.Match)
	case "project":
		r.Project = words[0]
		return checkGlobs(r.Project)
	case "package":
		r.Package = words[0]
		return checkGlobs(r.Package)
	case "kernels":
		r.Kernels = words
		if len(words) == 0 || slices.Contains(words, "") {
			err = fix.Advise("give a part of each kernel's name; `archc inspect --kernels` lists them").
				Errorf("kernels is empty")
		}
	case "keep":
		r.Keep, err = ParseBool(words[0])
	case "allow_hollow":
		r.AllowHollow, err = ParseBool(words[0])
	default:
		archs, err := parseArchs(words)
		switch {
		case err != nil:
			return err
		case len(archs) == 0:
			return fix.Advise("name an architecture, or write keep = true to add none").Errorf("%s is empty", key)
		case key == "min":
			r.Min = slices.MinFunc(archs, archdb.Arch.Compare)
		default:
			r.Targets = archs
		}
	}
	return err
}
