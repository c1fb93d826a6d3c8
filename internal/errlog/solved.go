package errlog

import (
	"strings"

	"archc/internal/text"
)

// solvedError is a message that somebody quotes as one that they have got past. Its group is the words before that.
var solvedError = text.Pattern(`(?i)\b((?:(?:I|we|which|that)(?:'ve| have)?(?: just| now| already| finally)? ` +
	`(?:fixed|solved|resolved|got past)|after (?:fixing|solving|resolving))(?: \w+){0,3}:? )` +
	"[\"`“][^\"`”]{10,200}[\"`”]")

// withoutSolved takes such messages out of a line, so that they do not hide the error that came after them.
func withoutSolved(line string) string {
	if !strings.Contains(line, " fix") && !strings.Contains(line, "solv") && !strings.Contains(line, " got past") {
		return line // which spares most lines the search
	}
	return solvedError().ReplaceAllString(line, "$1")
}
