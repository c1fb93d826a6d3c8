package errlog

import (
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

// voice is all that one person has written in a thread. A plain log is one voice.
type voice struct {
	lines         []line
	mayBeReporter bool // nothing shows that it is another person than the one who opened the thread
}

// reply is the voice of somebody whom the answer is not about.
type reply struct {
	passage
	mayBeSubject bool
}

const handle = `@?(?P<name>[A-Za-z0-9][\w.-]{0,38})`

var (
	// headings are the lines that start a post: on GitHub, in `gh issue view`, in a forum, a mail and a chat.
	headings = text.Pattern(`^(?:` + strings.Join([]string{
		`\**` + handle + `\**(?: \(\w+\))? (?P<verb>commented|opened this issue|replied|answered|asked)` +
			`(?::?$| .{0,12}\d| last | yesterday)`,
		handle + ` (?P<verb>opened) on \w+ \d`,
		handle + ` [·|] (?P<verb>description|comment|review)\b`,
		`(?:Comment|Reply|Answer) (?:by|from) ` + handle,
		`(?:On .{8,60}, )?` + handle + `(?: [^:]{1,60})? (?:wrote|said):$`,
		`author:\t` + handle + `$`,
		`(?i:(?P<name>(?:reporter|maintainer|collaborator|bystander|commenter) ?\d*|(?:reply|comment) \d+)):(?: |$)`,
		handle + `: (?:I|I'm|I've|My|Mine|We|Our|Same|Thanks)\b`,
	}, "|") + `)`)

	// meToo starts the report of another person.
	meToo = text.Pattern(`(?i)^(?:[\w@.-]+: )?(?:(?:hi|hello)\W+)?(?:same here|me too|\+1(?:\W*$| \w)|` +
		`(?:the )?same (?:issue|problem|error|thing)|` +
		`(?:i|we)(?:'m|'ve|'re)?(?: \w+){0,4} (?:the same|a similar|the exact same) (?:issue|problem|error)|` +
		`(?:i|we)(?:'m| am|'re| are)? also (?:\w+ ){1,2}this (?:issue|problem|error)|` +
		`.*(?:here(?: is|'s) mine|works (?:fine )?for me))`)

	// asking is somebody's question to the reporter, which the reporter may go on to answer.
	asking = text.Pattern(`(?i)^(?:can|could) you (?:please )?(?:post|share|provide|paste|show|run|try)\b`)

	// answering starts a post that anybody may have written.
	answering = text.Pattern(`^(?:@[\w-]+[,:]? [A-Za-z]|Thanks?\b)`)
)

// thread deals lines out to their voices.
type thread struct {
	voices  []*voice          // the first has opened the thread
	named   map[string]*voice // by name, in lower case
	current *voice
	post    int // where the current post starts, among the current voice's lines

	knowsOpener bool // by name
	hasHeadings bool
}

// voicesIn returns the voices in the order in which they first speak.
func voicesIn(lines []line) []*voice {
	opener := &voice{mayBeReporter: true}
	t := thread{voices: []*voice{opener}, current: opener, named: map[string]*voice{}}
	const quotedStart = 24
	speakers := map[string]*voice{} // who first said a line, by its start
	for _, l := range lines {
		said := strings.TrimSpace(l.bare)
		start := said[:min(len(said), quotedStart)]
		if first := speakers[start]; first != nil && first != t.current && strings.HasPrefix(l.whole, ">") {
			continue // it quotes another
		}
		t.listen(said)
		if len(t.voices) > 1 && speakers[start] == nil {
			speakers[start] = t.current
		}
		t.current.lines = append(t.current.lines, l)
	}
	return t.voices
}

// listen changes the current voice, if a line shows that another person speaks.
func (t *thread) listen(said string) {
	const longestLook, headingLines = 160, 4
	start := said[:min(len(said), longestLook)]
	name, opens := headingOf(start)
	isAtHeading := t.hasHeadings && len(t.current.lines)-t.post < headingLines
	switch {
	case name != "":
		t.startPost(strings.ToLower(name), opens)
		if meToo().MatchString(start) {
			t.current.mayBeReporter = t.current == t.voices[0]
		}
	case said == "Author" && isAtHeading: // GitHub's badge
		t.giveToOpener()
	case meToo().MatchString(start) && t.hasHeadings:
		t.current.mayBeReporter = t.current == t.voices[0]
	case meToo().MatchString(start) && len(t.voices) == 1 && isAtMostTitle(t.current.lines):
		// The first post tells of another thread.
	case meToo().MatchString(start):
		t.add(false)
	case t.hasHeadings:
	case asking().MatchString(start), !t.current.mayBeReporter && answering().MatchString(start):
		t.add(true)
	}
}

// headingOf returns who speaks, if a line starts a post, and whether that post opens the thread.
func headingOf(said string) (name string, opens bool) {
	part := map[string]string{}
	for i, group := range headings().FindStringSubmatch(said) {
		part[headings().SubexpNames()[i]] += group
	}
	name = part["name"]
	isLevel := slices.Contains([]string{"warning", "error", "note"}, strings.ToLower(name))
	if isLevel || strings.HasSuffix(name, "Error") {
		return "", false // as in "OSError: We could not connect"
	}
	opening := []string{"opened", "opened this issue", "asked", "description"}
	return name, slices.Contains(opening, part["verb"]) || strings.EqualFold(name, "reporter")
}

func (t *thread) startPost(name string, opens bool) {
	isFirstWord := !t.hasHeadings && isAtMostTitle(t.current.lines)
	t.hasHeadings = true
	switch known := t.named[name]; {
	case known != nil:
		t.current = known
	case !t.knowsOpener && (opens || isFirstWord):
		t.current, t.knowsOpener = t.voices[0], true
		for _, earlier := range t.voices[1:] {
			earlier.mayBeReporter = false
		}
	default:
		t.add(!t.knowsOpener)
	}
	t.named[name] = t.current
	t.post = len(t.current.lines)
}

// isAtMostTitle reports whether some lines have no text, or only a title and the line that says where it is from.
func isAtMostTitle(lines []line) bool {
	written := list.Filter(lines, func(l line) bool { return strings.TrimSpace(l.bare) != "" })
	isTitle := func(l line) bool { return strings.HasPrefix(l.whole, "# ") }
	return len(written) == 0 || len(written) <= 2 && isTitle(written[len(written)-1])
}

// add starts a voice. Beyond some number they all count as one, which bounds the work on a text that is no thread.
func (t *thread) add(mayBeReporter bool) {
	const mostVoices = 64
	if len(t.voices) < mostVoices {
		t.voices = append(t.voices, &voice{mayBeReporter: mayBeReporter})
	}
	t.current = t.voices[len(t.voices)-1]
}

// giveToOpener takes the current speaker for the person who opened the thread.
func (t *thread) giveToOpener() {
	for name, v := range t.named {
		if v == t.current {
			t.named[name] = t.voices[0]
		}
	}
	for _, other := range t.voices[1:] {
		other.mayBeReporter = false
	}
	t.current, t.knowsOpener = t.voices[0], true
}

// subjectOf returns the log of the first voice that shows a known error, which is the opener's if any of theirs does.
func subjectOf(voices []*voice) Log {
	passages := list.Map(voices, func(v *voice) passage { return passageOf(v.lines) })
	subject := 0
	if len(voices) > 1 {
		subject = max(0, slices.IndexFunc(passages, func(p passage) bool {
			return slices.ContainsFunc(p.Errors(), func(m Match) bool { return !m.IsHarmless })
		}))
	}
	l := Log{passage: passages[subject], IsReply: !voices[subject].mayBeReporter && passages[0].words != ""}
	for i, v := range voices {
		if i != subject {
			mayBeSubject := v.mayBeReporter && voices[subject].mayBeReporter
			l.replies = append(l.replies, reply{passage: passages[i], mayBeSubject: mayBeSubject})
		}
	}
	return l
}
