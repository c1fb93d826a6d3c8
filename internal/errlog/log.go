// Package errlog reads what people paste: it undoes what tools do to a log, and finds the facts that it states.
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

// maxLog is the size of the largest log that is read.
const maxLog = 16 << 20

// Log is a pasted error or log, in the forms that are searched.
type Log struct {
	words    string // its lines without their prefixes, joined by single spaces
	squashed string // with no spaces, both without its prefixes and with them
	lower    string // likewise, in lower case
}

var (
	// A colour may have lost its escape character on the way, or show it as ^[ or as a symbol.
	colour = text.Pattern(`(?:\x1b|\^\[|\\x1b|\\e|\\033|\\u001b|␛|\x{fffd})\[[0-9;]*[A-Za-z]|\[[0-9;]+m`)
	// prefix is what Docker, Compose, CI, pip, pytest, torchrun, Ray and a quoted mail put before a line.
	prefix = text.Pattern(`^` + mark + `*(?:\d+\.\d+ )?` + mark + `*`)
)

// mark is any part of a prefix but Docker's seconds, which stand only once.
const mark = `(?:\s|#\d+ |\d{4}-\d\d-\d\dT[\d:.]+Z |=> |# |[>|│]|\[[\w :./-]{1,30}\]:?|[\w.-]{1,60} +\| |\([\w ]{1,40} pid=\d+\)|E |ERROR: |remote: )`

// Open reads the log in a file, or for "-" on standard input.
func Open(path string) (Log, error) {
	data, err := readAtMost(path, maxLog+1)
	if err != nil {
		pipeIt := fix.Fix{Advice: "name a file with the log, or pipe the error in", Command: fix.Shell("echo 'no kernel image is available' | archc why")}
		return Log{}, pipeIt.Errorf("cannot read the log: %s", text.Printable(err.Error()))
	}
	if len(data) > maxLog {
		return Log{}, fix.Fix{Advice: "give its end", Command: fix.Shell("tail -n 5000 LOG | archc why")}.
			Errorf("the log is over the limit of %d MiB", maxLog>>20)
	}
	log := Read(data)
	if log.isEmpty() {
		return log, fix.Fix{Advice: "errors go to stderr, so pipe that too", Command: fix.Shell("COMMAND 2>&1 | archc why")}.Errorf("the log is empty")
	}
	return log, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(io.LimitReader(os.Stdin, limit))
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, limit))
}

// Read undoes what terminals, editors and build tools do to a log.
func Read(data []byte) Log {
	var whole, bare strings.Builder
	for line := range strings.Lines(string(text.Decode(data))) {
		if strings.Contains(line, "[") {
			line = colour().ReplaceAllString(line, "")
		}
		whole.WriteString(line)
		bare.WriteString(line[len(prefix().FindString(line)):])
	}
	// What looks like a prefix may be the rest of a wrapped line, so both are kept.
	l := Log{words: strings.Join(strings.Fields(strings.Map(plain, bare.String())), " "), squashed: Squash(bare.String()) + "\n" + Squash(whole.String())}
	l.lower = strings.Map(lowerASCII, l.squashed)
	return l
}

// plain blanks the frames that Python's rich draws around a trace, and gives all quotes and all paths one form.
func plain(r rune) rune {
	switch {
	case '─' <= r && r <= '╿', unicode.IsControl(r):
		return ' '
	case strings.ContainsRune("‘’“”`\"", r):
		return '\''
	case r == '\\':
		return '/'
	}
	return r
}

// lowerASCII keeps the length of each letter, so that a place in one form of the log is the same in the other.
func lowerASCII(r rune) rune {
	if r <= unicode.MaxASCII {
		return unicode.ToLower(r)
	}
	return r
}

// Squash gives a text the form in which a log is searched, but for its case.
func Squash(s string) string { return strings.Join(strings.Fields(strings.Map(plain, s)), "") }

func (l Log) isEmpty() bool { return l.squashed == "\n" }

// Words is the log on one line.
func (l Log) Words() string { return l.words }

// Pattern is an expression in lower case. Spaces are ignored, in it and in the log, so that wrapping cannot break it.
type Pattern struct{ *regexp.Regexp }

// UnmarshalText compiles one.
func (p *Pattern) UnmarshalText(b []byte) (err error) {
	p.Regexp, err = regexp.Compile(strings.ReplaceAll(string(b), " ", ""))
	return err
}

// Find returns the groups of the first pattern that the log has, as the log spells them.
func (l Log) Find(patterns []Pattern) (groups []string, found bool) {
	for _, p := range patterns {
		at := p.FindStringSubmatchIndex(l.lower)
		for i := 2; i < len(at); i += 2 {
			groups = append(groups, l.squashed[max(at[i], 0):max(at[i+1], 0)])
		}
		if at != nil {
			return groups, true
		}
	}
	return nil, false
}

// LastIndex says how far into the log a text last stands, counted from 1; zero if it does not.
func (l Log) LastIndex(s string) int {
	bare, _, _ := strings.Cut(l.squashed, "\n")
	return strings.LastIndex(bare, Squash(s)) + 1
}
