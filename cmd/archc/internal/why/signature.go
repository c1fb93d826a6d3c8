package why

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"archc/archdb/text"
	"archc/cmd/archc/internal/doctor"
)

//go:embed signatures.toml
var table string

// signature is a row of signatures.toml.
type signature struct {
	Name                string
	Text, Beside        []pattern
	Code                int
	OldCode             int `toml:"old_code"`
	Cause, Fix, Command string
	Look                []doctor.Kind
	GPU, JIT            bool
	CPUOnly             bool `toml:"cpu_only"`
}

// pattern is an expression for a squashed log.
type pattern struct{ expr *regexp.Regexp }

func (p *pattern) UnmarshalText(b []byte) (err error) {
	p.expr, err = regexp.Compile(strings.ReplaceAll(string(b), " ", ""))
	return err
}

// signatures decodes the embedded table. It is part of the program, so a fault in it is a bug that every test finds.
var signatures = sync.OnceValue(func() []signature {
	var file struct{ Error []signature }
	if meta, err := toml.Decode(table, &file); err != nil || len(meta.Undecoded()) > 0 {
		panic(fmt.Sprintf("signatures.toml: %v %v", err, meta.Undecoded()))
	}
	for i, s := range file.Error {
		if s.Cause == "" { // more patterns for the row above
			file.Error[i] = file.Error[i-1]
			file.Error[i].Text, file.Error[i].Beside = s.Text, s.Beside
		}
	}
	return file.Error
})

// match is a signature in a log.
type match struct {
	signature
	groups  []string // of its pattern, from the first; "" for those that it lacks
	oldCode bool     // it matched by that alone
}

func (l Log) find(patterns []pattern) []string {
	for _, p := range patterns {
		if groups := p.expr.FindStringSubmatch(l.squashed); groups != nil {
			return append(groups[1:], "", "") // so that {1} and {2} are always there
		}
	}
	return nil
}

func (l Log) matches() []match {
	var found []match
	for _, s := range signatures() {
		known := slices.ContainsFunc(found, func(m match) bool { return m.Name == s.Name })
		if groups := l.find(s.Text); groups != nil && !known && (s.Beside == nil || l.find(s.Beside) != nil) {
			found = append(found, match{signature: s, groups: groups})
		}
	}
	if found != nil {
		return found
	}
	codes := l.codes()
	for _, s := range signatures() {
		if s.Code != 0 && slices.Contains(codes, s.Code) || s.OldCode != 0 && slices.Contains(codes, s.OldCode) {
			found = append(found, match{s, []string{"", ""}, !slices.Contains(codes, s.Code)})
		}
	}
	return found
}

// A number counts beside CUDA's name, or as all that there is: make and HTTP have their own errors 98 and 500.
var (
	cudaCode = text.Pattern(`cu(?:result|da[\w:()., ]{0,50}?(?:error|err|status|code|result|returned|failure|success))(?:_t|\(\))?[ :=(#\[]{1,3}(\d{1,3})\b(?:[^.]|\. |\.?$)`)
	onlyCode = text.Pattern(`^(?:(?:error|code|status)[ :=#(]*)*(\d{1,3})[).]?$`)
)

func (l Log) codes() []int {
	var codes []int
	words := strings.ToLower(l.words)
	for _, expr := range []*regexp.Regexp{cudaCode(), onlyCode()} {
		for _, at := range expr.FindAllStringSubmatchIndex(words, -1) {
			// Today's 8 is about the profiler.
			if around := words[at[0]:min(len(words), at[1]+20)]; !strings.Contains(around, "profiler") && !strings.Contains(words[at[0]:at[1]], "http") {
				code, _ := strconv.Atoi(words[at[2]:at[3]])
				codes = append(codes, code)
			}
		}
	}
	return codes
}
