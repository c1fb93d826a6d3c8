package policy

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// normal drops what does not matter in a word: its case, and the space around it.
func normal(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

func driverName(d archdb.Driver) string { return d.Name }

func numberOrAuto[T int | int64](n T) string {
	if n == 0 {
		return "auto"
	}
	return fmt.Sprint(n)
}

// parseProgram takes a name on PATH, or a path, which it makes absolute, as builds move about.
func parseProgram(s string) (string, error) {
	if strings.Contains(s, "/") {
		return files.Abs(s), nil
	}
	return s, nil
}

// ParseBool reads a switch as variables spell it.
func ParseBool(s string) (bool, error) {
	switch normal(s) {
	case "1", "true", "yes", "on":
		return true, nil
	case "0", "false", "no", "off":
		return false, nil
	}
	return false, fix.Advise("write true or false").Errorf("%q is neither true nor false", s)
}

func parseFast(s string) (Fast, error) {
	if level := Fast(normal(s)); level == FastMax || level == FastCheck {
		return level, nil
	}
	on, err := ParseBool(s)
	if err != nil {
		return FastOff, fix.Advise(`write true, false, "max" or "check"`).
			Errorf("%q is no value of fast", s)
	}
	return Fast(strconv.FormatBool(on)), nil
}

func parseJobs(s string) (int, error) {
	const most = 4096
	if strings.EqualFold(s, "auto") {
		return 0, nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(s))
	if err != nil || n < 0 || n > most {
		return 0, fix.Advise(`write a whole number from 1 to %d, or "auto"`, most).
			Errorf("%q is not a number of jobs", s)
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
	if m := memorySize().FindStringSubmatch(normal(s)); len(m) > 0 {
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
		return 0, fix.Advise(`write it with its unit, such as "8GB" or "512MiB"`).
			Errorf("%q is not an amount of memory to compile in", s)
	}
	return int64(size), nil
}

func setTargets(p *Policy, words []string) (err error) {
	p.Targets, err = archdb.ParseTargets(words, p.local)
	return err
}

func setPTX(p *Policy, words []string) error {
	mode := FallbackMode(normal(strings.Join(words, ",")))
	if len(words) == 0 {
		mode = None
	}
	if mode == Highest || mode == Lowest || mode == None {
		p.PTX = Fallback{Mode: mode}
		return nil
	}
	archs, err := parseArchs(words)
	if err != nil || len(archs) == 0 {
		return fix.Advise(`write "highest", "lowest", "none" or a list of architectures`).
			Errorf("%q is no value of ptx", strings.Join(words, ", "))
	}
	p.PTX = Fallback{List: archs}
	return nil
}

func parseArchs(words []string) ([]archdb.Arch, error) {
	targets, err := archdb.ParseTargets(words, nil)
	return list.Map(targets, func(t archdb.Target) archdb.Arch { return t.Arch }), err
}

func setExpect(p *Policy, words []string) error {
	p.Expect = words
	return nil
}

func setIgnore(p *Policy, words []string) error {
	p.Ignore = words
	return checkGlobs(words...)
}

func checkGlobs(globs ...string) error {
	for _, glob := range globs {
		choices := strings.Count(glob, "{") - strings.Count(glob, `\{`)
		switch {
		case strings.Count(glob, "*") > maxWildcards, choices > maxChoices:
			return fix.Advise("write several simpler patterns").
				Errorf("a pattern has at most %d stars and %d groups in braces", maxWildcards, maxChoices)
		case glob == "", !doublestar.ValidatePattern(glob):
			return fix.Advise(`write one such as "csrc/hopper/**", with \ before a [ or { that stands for itself`).
				Errorf("%q is not a pattern", glob)
		}
	}
	return nil
}
