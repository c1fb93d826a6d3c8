package errlog

import (
	"html"
	"slices"
	"strings"
	"unicode"

	"archc/internal/text"
)

// passage is some lines in the forms that are searched. Each form is on one line, and has ' for any quote and / for a
// backslash.
type passage struct {
	words    string // the lines without their prefixes, joined by single spaces
	squashed string // the lines without any spaces, twice: without their prefixes, then a newline, then with them
	lower    string // squashed, in lower case
	breaks   []int  // where the lines start and end in the first half of squashed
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

// line is a line of a log, without its colours.
type line struct {
	whole string
	bare  string // without its prefix
}

// prefixForm is the line's prefix without the digits and spaces in which it may differ from the next line's.
func (l line) prefixForm() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, l.whole[:len(l.whole)-len(l.bare)])
}

func linesOf(data []byte) (lines []line) {
	for whole := range strings.Lines(string(text.Decode(data))) {
		if strings.Contains(whole, "[") {
			whole = colour().ReplaceAllString(whole, "")
		}
		whole = html.UnescapeString(whole)          // a log that was copied out of a page's source
		whole = strings.ReplaceAll(whole, "**", "") // Markdown's bold
		whole = withoutSolved(inEnglish(whole))
		lines = append(lines, line{whole: whole, bare: whole[len(prefix().FindString(whole)):]})
	}
	return lines
}

func passageOf(lines []line) passage {
	var words, bare, whole strings.Builder
	p := passage{breaks: []int{0}}
	var lastForm string
	for i, l := range lines {
		words.WriteString(l.bare)
		bare.WriteString(joinWords(l.bare, ""))
		form := l.prefixForm()
		if i > 0 && form == lastForm { // so it surely is a prefix
			l.whole = l.bare
		}
		lastForm = form
		whole.WriteString(joinWords(l.whole, ""))
		p.breaks = append(p.breaks, bare.Len())
	}
	p.words = joinWords(strings.ReplaceAll(words.String(), "\x00", " "), " ")
	// What looks like a prefix may be the rest of a wrapped line, so both forms are searched.
	p.squashed = bare.String() + "\n" + whole.String()
	p.lower = strings.Map(lowerASCII, p.squashed)
	return p
}

// mayBePaste reports whether a passage is short enough for somebody to have copied it, and so to have clipped it.
func (p passage) mayBePaste() bool { return len(p.words) <= 1<<20 }

// breaksAt reports whether a line starts or ends at a place of lower.
func (p passage) breaksAt(place int) bool {
	_, found := slices.BinarySearch(p.breaks, place)
	return found
}

// endOfLine returns where the line ends that has a place, as LastIndex counts.
func (p passage) endOfLine(place int) int {
	next, _ := slices.BinarySearch(p.breaks, place)
	return p.breaks[min(next, len(p.breaks)-1)]
}

// lineAt returns the line of lower that has a place, as LastIndex counts.
func (p passage) lineAt(place int) string {
	next, _ := slices.BinarySearch(p.breaks, place)
	return p.lower[p.breaks[max(0, next-1)]:p.endOfLine(place)]
}

// LastIndex says how far into the log a text last stands, counted from 1. It is zero if the log lacks the text.
func (p passage) LastIndex(s string) int {
	bare, _, _ := strings.Cut(p.squashed, "\n")
	return strings.LastIndex(bare, joinWords(s, "")) + 1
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

// lowerASCII keeps the length of each letter, so that a place in passage.lower is the same place in squashed.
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
