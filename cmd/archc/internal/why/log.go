package why

import (
	"io"
	"os"
	"strings"
	"unicode"

	"archc/archdb/fix"
	"archc/archdb/text"
)

// maxLog is the size of the largest log that is read.
const maxLog = 16 << 20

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
	log := ReadLog(data)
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

func (l Log) isEmpty() bool { return l.squashed == "\n" }
