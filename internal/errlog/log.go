// Package errlog reads a log or a pasted error. Read undoes what tools have done to the text, and the Log then answers
// three questions:
//
//   - Errors: which known errors does it show? Each is a Signature, a row in the folder table; see README.md.
//   - Facts: what does it state of its machine? The patterns are in facts.toml.
//   - Trace: which software does it pass through?
package errlog

import (
	"io"
	"os"
	"regexp"
	"strings"
	"unicode"

	"archc/internal/fix"
	"archc/internal/text"
)

// Log is a log in the forms that are searched. Each form is on one line, and has ' for any quote and / for a backslash.
type Log struct {
	words    string // the lines without their prefixes, joined by single spaces
	squashed string // the lines without any spaces, twice: without their prefixes, then a newline, then with them
	lower    string // squashed, in lower case
}

// Open reads the log in a file, or for "-" on standard input.
func Open(path string) (Log, error) {
	const largest = 16 << 20
	data, err := readAtMost(path, largest+1)
	if err != nil {
		return Log{}, byPiping("name a file with the log, or pipe the error in", "echo 'no kernel image is available'").
			Errorf("cannot read the log: %s", text.Printable(err.Error()))
	}
	if len(data) > largest {
		return Log{}, byPiping("give its end", "tail -n 5000 LOG").
			Errorf("the log is over the limit of %d MiB", largest>>20)
	}
	l := Read(data)
	if l.squashed == "\n" {
		return l, byPiping("errors go to stderr, so pipe that too", "COMMAND 2>&1").Errorf("the log is empty")
	}
	// A log in UTF-8 may have some zero bytes too, so they are an error only where nothing else can be said.
	if err := text.CheckDecoded("the log", []byte(l.squashed)); err != nil && len(l.Errors()) == 0 {
		return l, byPiping("save it as UTF-8, or convert it", "iconv -f UTF-16LE -t UTF-8 LOG").Errorf("%w", err)
	}
	return l, nil
}

// byPiping returns the fix that pipes a command's output into `archc why`.
func byPiping(advice, command string) fix.Fix {
	return fix.Fix{Advice: advice, Command: fix.Shell(command + " | archc why")}
}

func readAtMost(path string, limit int64) (data []byte, err error) {
	f := os.Stdin
	if path != "-" {
		if f, err = os.Open(path); err != nil {
			return nil, err
		}
		defer func() { _ = f.Close() }()
	}
	return io.ReadAll(io.LimitReader(f, limit))
}

var (
	// colour also finds a colour that has lost its escape character on the way, or shows it as ^[ or as a symbol.
	colour = text.Pattern(`(?:\x1b|\^\[|\\x1b|\\e|\\033|\\u001b|␛|\x{fffd})\[[0-9;]*[A-Za-z]|\[[0-9;]+m`)
	// prefix is what Docker, Compose, CI, pip, pytest, torchrun, Ray and a quoted mail put before a line.
	prefix = text.Pattern(`^` + mark + `*(?:\d+\.\d+ )?` + mark + `*`)
)

// mark is any part of a prefix but Docker's seconds, which stand only once.
const mark = `(?:\s|#\d+ |\d{4}-\d\d-\d\dT[\d:.]+Z |=> |# |[>|│]|\[[\w :./-]{1,30}\]:?|[\w.-]{1,60} +\| |` +
	`\([\w ]{1,40} pid=\d+\)|E |ERROR: |remote: )`

// Read undoes what terminals, editors and build tools do to a log.
func Read(data []byte) (l Log) {
	var whole, bare strings.Builder
	for line := range strings.Lines(string(text.Decode(data))) {
		if strings.Contains(line, "[") {
			line = colour().ReplaceAllString(line, "")
		}
		whole.WriteString(line)
		bare.WriteString(line[len(prefix().FindString(line)):])
	}
	l.words = joinWords(strings.ReplaceAll(bare.String(), "\x00", " "), " ")
	// What looks like a prefix may be the rest of a wrapped line, so both forms are searched.
	l.squashed = joinWords(bare.String(), "") + "\n" + joinWords(whole.String(), "")
	l.lower = strings.Map(lowerASCII, l.squashed)
	return l
}

// joinWords returns the plain words of a text, with a separator between them.
func joinWords(s, separator string) string {
	return strings.Join(strings.Fields(strings.Map(plain, s)), separator)
}

// plain blanks the frames that Python's rich draws around a trace, and gives all quotes and all paths one form.
func plain(r rune) rune {
	switch {
	case r == 0:
		// Without its zero bytes, UTF-16 that was not decoded would show its errors, and still hide all its facts.
	case '─' <= r && r <= '╿', unicode.IsControl(r):
		return ' '
	case strings.ContainsRune("‘’“”`\"", r):
		return '\''
	case r == '\\':
		return '/'
	}
	return r
}

// lowerASCII keeps the length of each letter, so that a place in Log.lower is the same place in Log.squashed.
func lowerASCII(r rune) rune {
	if r <= unicode.MaxASCII {
		return unicode.ToLower(r)
	}
	return r
}

// ends cuts the middle out of a long log. Machines are described at its start, and errors at its end.
func ends(s string) string {
	const kept = 128 << 10
	if len(s) <= 2*kept {
		return s
	}
	return s[:kept] + " " + s[len(s)-kept:]
}

// pattern is an expression in lower case. Spaces are ignored, in it and in the log, so that wrapping cannot break it.
type pattern struct{ *regexp.Regexp }

// UnmarshalText compiles a pattern of the table.
func (p *pattern) UnmarshalText(b []byte) (err error) {
	p.Regexp, err = regexp.Compile(strings.ReplaceAll(string(b), " ", ""))
	return err
}

// find returns the groups of the first pattern that the log has, as the log spells them.
func (l Log) find(patterns []pattern) (groups []string, found bool) {
	for _, p := range patterns {
		if at := p.FindStringSubmatchIndex(l.lower); len(at) > 0 {
			for i := 2; i < len(at); i += 2 {
				groups = append(groups, l.squashed[max(at[i], 0):max(at[i+1], 0)]) // -1 for a group without a match
			}
			return groups, true
		}
	}
	return nil, false
}

// LastIndex says how far into the log a text last stands, counted from 1. It is zero if the log lacks the text.
func (l Log) LastIndex(s string) int {
	bare, _, _ := strings.Cut(l.squashed, "\n")
	return strings.LastIndex(bare, joinWords(s, "")) + 1
}
