package errlog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/toolkits"
)

// Match is a signature that a log shows.
type Match struct {
	Signature
	Groups    [2]string // of the pattern that matched
	ByOldCode bool      // the log has only the signature's OldCode
}

// Errors lists the known errors that the log shows, in the table's order. It leaves out an error that follows from
// another.
func (l Log) Errors() []Match {
	isVague := func(m Match) bool { return m.IsWeak || m.NeedsFault }
	isTelling := func(m Match) bool { return !isVague(m) && !m.IsHarmless }
	found := firstOfEach(l.byText(), nameOf)
	if !slices.ContainsFunc(found, isTelling) {
		found = append(firstOfEach(l.byCode(), nameOf), found...)
	}
	kept := list.Filter(found, func(m Match) bool {
		return !slices.ContainsFunc(found, func(other Match) bool { return slices.Contains(other.Hides, m.Name) })
	})
	if slices.ContainsFunc(found, isTelling) {
		return slices.DeleteFunc(kept, isVague)
	}
	return kept
}

func nameOf(m Match) string { return m.Name }

// firstOfEach keeps the first of the items that have the same key.
func firstOfEach[T any, K comparable](items []T, key func(T) K) []T {
	return list.Map(list.Groups(items, key), func(group []T) T { return group[0] })
}

func (l Log) byText() (found []Match) {
	for _, s := range signatures() {
		groups, ok := l.find(s.Text)
		if ok && len(s.Beside) > 0 {
			_, ok = l.find(s.Beside)
		}
		if !ok {
			continue
		}
		if _, isRuledOut := l.find(s.Unless); !isRuledOut {
			m := Match{Signature: s}
			copy(m.Groups[:], groups)
			found = append(found, m)
		}
	}
	return found
}

func (l Log) byCode() (found []Match) {
	has := l.codes()
	for _, s := range signatures() {
		if has[s.Code] || has[s.OldCode] {
			found = append(found, Match{Signature: s, ByOldCode: !has[s.Code]})
		}
	}
	return found
}

// A number counts beside CUDA's name, or as all that there is: make and HTTP have their own errors 98 and 500.
var (
	cudaCode = text.Pattern(
		`cu(?:result|da[\w:()., ]{0,50}?(?:error|err|status|code|result|returned|failure|success))` +
			`(?:_t|\(\))?[ :=(#\[]{1,3}(\d{1,3})\b(?:[^.]|\. |\.?$)`)
	onlyCode = text.Pattern(`^(?:(?:error|code|status)[ :=#(]*)*(\d{1,3})[).]?$`)
)

// codes returns the set of CUDA's error numbers that the log has. Zero is never among them.
func (l Log) codes() map[int]bool {
	const lookAhead = 20
	has := map[int]bool{}
	words := strings.ToLower(l.words)
	places := cudaCode().FindAllStringSubmatchIndex(words, -1)
	for _, at := range append(places, onlyCode().FindAllStringSubmatchIndex(words, -1)...) {
		start, end := at[0], at[1]
		isOfProfiler := strings.Contains(words[start:min(len(words), end+lookAhead)], "profiler") // as today's 8 is
		if !isOfProfiler && !strings.Contains(words[start:end], "http") {
			code, _ := strconv.Atoi(words[at[2]:at[3]])
			has[code] = code != 0
		}
	}
	return has
}

// Words returns the error's cause and its usual fix, with their gaps filled in. The fix may be zero.
func (m Match) Words(targets []archdb.Target) fix.Problem {
	first, second := m.Groups[0], m.Groups[1]
	var builtBy string
	if arch, ok := archdb.ParseArch(first); ok {
		builtBy = arch.BuiltBy()
	}
	words := strings.NewReplacer("{1}", first, "{2}", second, "{toolkits}", cmp.Or(builtBy, "another toolkit"))

	// Only a number goes from the log into a command.
	cuda, _ := archdb.ParseCUDA(second)
	install := toolkits.InstallCommand(cuda)
	command := strings.NewReplacer(
		"{nvcc}", `"$(`+install.String()+`)/bin/nvcc"`,
		"{run}", text.Command("archc", "run", "--target", cmp.Or(archdb.Names(targets), "GPU")),
	).Replace(m.Command)
	if install.IsZero() && strings.Contains(m.Command, "{nvcc}") {
		command = ""
	}
	usual := fix.Fix{Advice: words.Replace(m.Fix), Command: fix.Shell(command)}
	return fix.Problem{Text: words.Replace(m.Cause), Fix: usual}
}

// AfterRun returns the match for a build that has failed under `archc run`. That has chosen the compilers and tried the
// cures, so neither it nor a look at this machine's compilers is left to advise.
func (m Match) AfterRun() Match {
	if m.Still != "" {
		m.Fix, m.Command = m.Still, ""
	}
	m.Look = list.Filter(m.Look, func(kind string) bool { return kind != "toolkit" && kind != "compiler" })
	return m
}
