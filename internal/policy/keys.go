package policy

import (
	"slices"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// Key is a top-level key of the policy file.
type Key string

// The keys.
const (
	KeyTargets  Key = "targets"
	KeyDriver   Key = "driver"
	KeyPTX      Key = "ptx"
	KeyPrune    Key = "prune"
	KeyAdd      Key = "add"
	KeyNVCC     Key = "nvcc"
	KeyToolkit  Key = "toolkit"
	KeyCure     Key = "cure"
	KeyLauncher Key = "launcher"
	KeyJobs     Key = "jobs"
	KeyMemory   Key = "memory"
	KeyPipeline Key = "pipeline"
	KeyFast     Key = "fast"
	KeyRemote   Key = "remote"
	KeyAllowJIT Key = "allow_jit"
	KeyStrict   Key = "strict"
	KeyIgnore   Key = "ignore"
	KeyExpect   Key = "expect"
)

// Variable is the key's name in the environment.
func (k Key) Variable() string { return "ARCHC_" + strings.ToUpper(string(k)) }

// IsList reports whether the key holds any number of values.
func (k Key) IsList() bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return s.key == k && s.isList })
}

// setting is a row of the table of keys. What get returns, set reads back.
type setting struct {
	key    Key
	isList bool
	set    func(p *Policy, words []string) error
	get    func(p *Policy) []string
}

var settings = []setting{
	{key: KeyTargets, isList: true, set: setTargets, get: func(p *Policy) []string { return text.Strings(p.Targets) }},
	scalar(KeyDriver, func(p *Policy) *archdb.Driver { return &p.driver }, archdb.ParseDriver, driverName),
	{key: KeyPTX, set: setPTX, get: func(p *Policy) []string { return p.PTX.words() }},
	flag(KeyPrune, func(p *Policy) *bool { return &p.Prune }),
	oneOf(KeyAdd, func(p *Policy) *Add { return &p.Add }, AddAll, AddMissing),
	word(KeyNVCC, func(p *Policy) *string { return &p.NVCC }, parseProgram),
	oneOf(KeyToolkit, func(p *Policy) *Toolkit { return &p.Toolkit }, ToolkitAuto, ToolkitInstalled, ToolkitManaged),
	flag(KeyCure, func(p *Policy) *bool { return &p.Cure }),
	word(KeyLauncher, func(p *Policy) *string { return &p.Launcher }, parseProgram),
	scalar(KeyJobs, func(p *Policy) *int { return &p.Jobs }, parseJobs, numberOrAuto),
	scalar(KeyMemory, func(p *Policy) *int64 { return &p.Memory }, parseMemory, numberOrAuto),
	flag(KeyPipeline, func(p *Policy) *bool { return &p.Pipeline }),
	word(KeyFast, func(p *Policy) *Fast { return &p.Fast }, parseFast),
	oneOf(KeyRemote, func(p *Policy) *Remote { return &p.Remote }, RemoteSlurm, RemoteNone),
	flag(KeyAllowJIT, func(p *Policy) *bool { return &p.AllowJIT }),
	flag(KeyStrict, func(p *Policy) *bool { return &p.Strict }),
	{key: KeyIgnore, isList: true, set: setIgnore, get: func(p *Policy) []string { return p.Ignore }},
	{key: KeyExpect, isList: true, set: setExpect, get: func(p *Policy) []string { return p.Expect }},
}

// scalar is a key with one value.
func scalar[T any](key Key, field func(*Policy) *T, parse func(string) (T, error), format func(T) string) setting {
	return setting{
		key: key,
		set: func(p *Policy, words []string) (err error) {
			if len(words) != 1 {
				return fix.Advise("remove the brackets and keep one").Errorf("%s takes one value, not a list", key)
			}
			*field(p), err = parse(words[0])
			return err
		},
		get: func(p *Policy) []string { return []string{format(*field(p))} },
	}
}

// flag is a key that is true or false.
func flag(key Key, field func(*Policy) *bool) setting {
	return scalar(key, field, ParseBool, strconv.FormatBool)
}

// word is a key whose value is kept as text.
func word[T ~string](key Key, field func(*Policy) *T, parse func(string) (T, error)) setting {
	return scalar(key, field, parse, func(value T) string { return string(value) })
}

// oneOf is a key that is one of some words.
func oneOf[T ~string](key Key, field func(*Policy) *T, values ...T) setting {
	return word(key, field, func(s string) (T, error) {
		value := T(normal(s))
		if !slices.Contains(values, value) {
			quoted := list.Map(values, func(v T) string { return strconv.Quote(string(v)) })
			return "", fix.Advise("write %s", strings.Join(quoted, " or ")).Errorf("%q is no value of %s", s, key)
		}
		return value, nil
	})
}

// FromEnv reads each key's variable; an empty one counts as unset. The label goes before each origin.
func FromEnv(getenv func(string) string, label string) Layer {
	layer := Layer{}
	for _, s := range settings {
		value := getenv(s.key.Variable())
		if value == "" {
			continue
		}
		words := []string{value}
		if s.isList {
			words = splitOutsideBrackets(value)
		}
		layer[s.key] = Value{Words: words, Origin: label + s.key.Variable()}
	}
	return layer
}

// splitOutsideBrackets splits on commas, but not on those within a pattern's {a,b} or a kernel's <T, U>.
func splitOutsideBrackets(s string) []string {
	depth := 0
	return strings.FieldsFunc(s, func(r rune) bool {
		switch r {
		case '{', '<', '(':
			depth++
		case '}', '>', ')':
			depth--
		}
		return r == ',' && depth <= 0
	})
}
