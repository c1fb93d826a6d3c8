package errlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
)

// dialects has, for each kind of thing that a build may miss, the words in which each tool says so.
var dialects = sync.OnceValue(func() (byKind map[string][]string) {
	archdb.DecodeTable(tables, "dialects.toml", &byKind)
	return byKind
})

// missingThings are the patterns for what a signature names under `missing`, in the words of every tool.
type missingThings []pattern

// UnmarshalTOML reads a table from the kinds of dialects.toml to a pattern for a name.
func (m *missingThings) UnmarshalTOML(data any) error {
	byKind, isTable := data.(map[string]any)
	if !isTable {
		return fmt.Errorf("%v is no table from a kind to a name", data)
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		name, isText := byKind[kind].(string)
		if !isText {
			return fmt.Errorf("missing.%s is no pattern", kind)
		}
		patterns, err := inEveryDialect(kind, name)
		if err != nil {
			return err
		}
		*m = append(*m, patterns...)
	}
	return nil
}

// inEveryDialect returns the patterns for the errors that say that a thing of some kind is missing.
func inEveryDialect(kind, thing string) ([]pattern, error) {
	forms, isKnown := dialects()[kind]
	if !isKnown {
		return nil, fmt.Errorf("%s is not in dialects.toml", kind)
	}
	scope, name, hasScope := strings.Cut(thing, " :: ")
	if !hasScope {
		name = thing
	}
	if hasScope != strings.Contains(forms[0], "{scope}") {
		return nil, fmt.Errorf("in %s, a scope and :: belong before a member's name, and before no other", thing)
	}
	filler := strings.NewReplacer("{scope}", "(?:"+scope+")", "{name}", "(?:"+name+")")
	patterns := make([]pattern, len(forms))
	for i, form := range forms {
		if err := patterns[i].UnmarshalText([]byte(filler.Replace(form))); err != nil {
			return nil, err
		}
	}
	return patterns, nil
}
