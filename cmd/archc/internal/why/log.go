package why

import (
	"strings"
	"unicode"

	"archc/archdb/text"
)

// MaxLog is the size of the largest log that is read.
const MaxLog = 16 << 20

// Log is a pasted error or log, in the forms that are searched.
type Log struct {
	words    string // its lines without their prefixes, joined by single spaces
	squashed string // in lower case and with no spaces, both with its prefixes and without
}

var (
	// A colour may have lost its escape character on the way, or show it as ^[ or as a symbol.
	colour = text.Pattern(`(?:\x1b|\^\[|\\x1b|\\e|\\033|\\u001b|␛|\x{fffd})\[[0-9;]*[A-Za-z]|\[[0-9;]+m`)
	// prefix is what Docker, Compose, CI, pip, pytest, torchrun, Ray and a quoted mail put before a line.
	prefix = text.Pattern(`^(?:\s|#\d+ |\d+\.\d+ |\d{4}-\d\d-\d\dT[\d:.]+Z |=> |# |[>|│]|\[[\w :./-]{1,30}\]:?|[\w.-]{1,60} +\| |\([\w ]{1,40} pid=\d+\)|E |ERROR: |remote: )+`)
)

// ReadLog undoes what terminals, editors and build tools do to a log.
func ReadLog(data []byte) Log {
	var whole, bare strings.Builder
	for line := range strings.Lines(string(text.Decode(data))) {
		if strings.Contains(line, "[") {
			line = colour().ReplaceAllString(line, "")
		}
		whole.WriteString(line)
		bare.WriteString(line[len(prefix().FindString(line)):])
	}
	// What looks like a prefix may be the rest of a wrapped line, so both are kept.
	return Log{words: strings.Join(strings.Fields(bare.String()), " "), squashed: squash(bare.String()) + "\n" + squash(whole.String())}
}

// squash also drops the frames that Python's rich draws around a trace, and straightens quotes.
func squash(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) || '─' <= r && r <= '╿':
			return -1
		case r == '‘' || r == '’':
			return '\''
		}
		return unicode.ToLower(r)
	}, s)
}

// IsEmpty reports whether there is nothing to read.
func (l Log) IsEmpty() bool { return len(l.squashed) <= 1 }
