package policy

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/text"
)

// Key is a top-level key of the policy file.
type Key string

// The keys that flags set too.
const (
	KeyTargets  Key = "targets"
	KeyDriver   Key = "driver"
	KeyPTX      Key = "ptx"
	KeyPrune    Key = "prune"
	KeyAdd      Key = "add"
	KeyNVCC     Key = "nvcc"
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

// setting is a row of the table of keys. What get returns, set reads back.
type setting struct {
	key  Key
	list bool
	set  func(p *Policy, words []string) error
	get  func(p *Policy) []string
}

var settings = []setting{
	{KeyTargets, true, setTargets, func(p *Policy) []string { return text.Strings(p.Targets) }},
	scalar(KeyDriver, func(p *Policy) *archdb.Driver { return &p.driver }, archdb.ParseDriver, func(d archdb.Driver) string { return d.Name }),
	{KeyPTX, false, setPTX, func(p *Policy) []string { return p.PTX.words() }},
	flag(KeyPrune, func(p *Policy) *bool { return &p.Prune }),
	scalar(KeyAdd, func(p *Policy) *Add { return &p.Add }, parseAdd, func(a Add) string { return string(a) }),
	program(KeyNVCC, func(p *Policy) *string { return &p.NVCC }),
	program(KeyLauncher, func(p *Policy) *string { return &p.Launcher }),
	scalar(KeyJobs, func(p *Policy) *int { return &p.Jobs }, parseJobs, auto[int]),
	scalar(KeyMemory, func(p *Policy) *int64 { return &p.Memory }, parseMemory, auto[int64]),
	flag(KeyPipeline, func(p *Policy) *bool { return &p.Pipeline }),
	scalar(KeyFast, func(p *Policy) *Fast { return &p.Fast }, parseFast, func(f Fast) string { return string(f) }),
	scalar(KeyRemote, func(p *Policy) *Remote { return &p.Remote }, parseRemote, func(r Remote) string { return string(r) }),
	flag(KeyAllowJIT, func(p *Policy) *bool { return &p.AllowJIT }),
	flag(KeyStrict, func(p *Policy) *bool { return &p.Strict }),
	{KeyIgnore, true, setIgnore, func(p *Policy) []string { return p.Ignore }},
	{KeyExpect, true, func(p *Policy, words []string) error { p.Expect = words; return nil }, func(p *Policy) []string { return p.Expect }},
}

func scalar[T any](key Key, field func(*Policy) *T, parse func(string) (T, error), format func(T) string) setting {
	return setting{
		key: key,
		set: func(p *Policy, words []string) (err error) {
			if len(words) != 1 {
				return fix.Advise("remove the brackets and keep one").
					Errorf("%s takes one value, not a list", key)
			}
			*field(p), err = parse(words[0])
			return err
		},
		get: func(p *Policy) []string { return []string{format(*field(p))} },
	}
}

func flag(key Key, field func(*Policy) *bool) setting {
	return scalar(key, field, ParseBool, strconv.FormatBool)
}

// program is a key that names a program: on PATH, or by a path that is made absolute, as builds move about.
func program(key Key, field func(*Policy) *string) setting {
	return scalar(key, field, func(s string) (string, error) {
		if strings.Contains(s, "/") {
			return files.Abs(s), nil
		}
		return s, nil
	}, func(s string) string { return s })
}

func auto[T int | int64](n T) string {
	if n == 0 {
		return "auto"
	}
	return strconv.FormatInt(int64(n), 10)
}

// ParseBool reads a switch as variables spell it.
func ParseBool(s string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "1", "true", "yes", "on":
		return true, nil
	case "0", "false", "no", "off":
		return false, nil
	}
	return false, fix.Advise("write true or false").
		Errorf("%q is neither true nor false", s)
}

func parseAdd(s string) (Add, error) {
	add := Add(strings.ToLower(strings.TrimSpace(s)))
	if add != AddAll && add != AddMissing {
		return AddAll, fix.Advise("write %q or %q", AddAll, AddMissing).Errorf("%q is no value of add", s)
	}
	return add, nil
}

func parseFast(s string) (Fast, error) {
	if level := Fast(strings.ToLower(strings.TrimSpace(s))); level == FastMax || level == FastCheck {
		return level, nil
	}
	on, err := ParseBool(s)
	if err != nil {
		return FastOff, fix.Advise("write true, false, \"max\" or \"check\"").
			Errorf("%q is no value of fast", s)
	}
	return Fast(strconv.FormatBool(on)), nil
}

func parseRemote(s string) (Remote, error) {
	remote := Remote(strings.ToLower(strings.TrimSpace(s)))
	if remote != RemoteNone && remote != RemoteSlurm {
		return RemoteNone, fix.Advise("write %q or %q", RemoteSlurm, RemoteNone).Errorf("%q is no value of remote", s)
	}
	return remote, nil
}

func parseJobs(s string) (int, error) {
	const most = 4096
	if strings.EqualFold(s, "auto") {
		return 0, nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(s))
	if err != nil || n < 0 || n > most {
		return 0, fix.Advise(`write a whole number from 1 to %d, or "auto"`, most).Errorf("%q is not a number of jobs", s)
	}
	return n, nil
}

var memorySize = text.Pattern(`^(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])(i?)b?|b)?$`)

func parseMemory(s string) (int64, error) {
	const least, most = 64e6, 1e15
	if strings.EqualFold(s, "auto") {
		return 0, nil
	}
	size := 0.0
	if m := memorySize().FindStringSubmatch(strings.ToLower(strings.TrimSpace(s))); m != nil {
		size, _ = strconv.ParseFloat(m[1], 64)
		unit := 1000.0
		if m[3] != "" {
			unit = 1024
		}
		for range strings.Index(" kmgt", m[2]) {
			size *= unit
		}
	}
	if size < least || size > most {
		return 0, fix.Advise("write it with its unit, such as \"8GB\" or \"512MiB\"").
			Errorf("%q is not an amount of memory to compile in", s)
	}
	return int64(size), nil
}

func setTargets(p *Policy, words []string) (err error) {
	p.Targets, err = archdb.ParseTargets(words, p.local)
	return err
}

func setPTX(p *Policy, words []string) error {
	mode := FallbackMode(strings.ToLower(strings.TrimSpace(strings.Join(words, ","))))
	if len(words) == 0 {
		mode = None
	}
	if slices.Contains([]FallbackMode{Highest, Lowest, None}, mode) {
		p.PTX = Fallback{Mode: mode}
		return nil
	}
	list, err := parseArchs(words)
	if err != nil || len(list) == 0 {
		return fix.Advise("write \"highest\", \"lowest\", \"none\" or a list of architectures").
			Errorf("%q is no value of ptx", strings.Join(words, ", "))
	}
	p.PTX = Fallback{List: list}
	return nil
}

func parseArchs(words []string) ([]archdb.Arch, error) {
	targets, err := archdb.ParseTargets(words, nil)
	archs := make([]archdb.Arch, len(targets))
	for i, t := range targets {
		archs[i] = t.Arch
	}
	return archs, err
}

func setIgnore(p *Policy, words []string) error {
	p.Ignore = words
	return checkGlobs(words...)
}

func checkGlobs(globs ...string) error {
	for _, glob := range globs {
		if err := checkPatternSize(glob); err != nil {
			return err
		}
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return fix.Advise("write one such as \"csrc/hopper/**\", with \\ before a [ or { that stands for itself").
				Errorf("%q is not a pattern", glob)
		}
	}
	return nil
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
		if s.list {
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

// IsList reports whether the key holds any number of values.
func (k Key) IsList() bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return s.key == k && s.list })
}
