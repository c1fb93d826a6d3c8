package policy

import (
	"strings"

	"archc/internal/fix"
	"archc/internal/text"
)

// A policy may come with somebody else's project. The TOML library's time and memory grow with the square of a key's
// depth, and a pattern's time doubles with each of its choices, so both are bounded far above what a real one has.
const (
	maxFileSize  = 1 << 20
	maxNesting   = 16
	maxLines     = 20_000
	maxWildcards = 16
	maxChoices   = 4 // groups such as {a,b}
)

// stringOrComment matches what TOML does not take apart.
var stringOrComment = text.Pattern(`(?s)"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*`)

// checkShape refuses TOML that is too long or too deep to be a policy, before any parser meets it.
func checkShape(path, source string) error {
	if strings.Count(source, "\n") > maxLines {
		return fix.Advise("see that it is the file that you meant").
			Errorf("%s: a policy has at most %d lines", path, maxLines)
	}
	structure := stringOrComment().ReplaceAllStringFunc(source, func(skipped string) string {
		return strings.Repeat("\n", strings.Count(skipped, "\n"))
	})
	line, brackets, dots := 1, 0, 0
	for _, c := range []byte(structure) {
		switch c {
		case '[', '{':
			brackets++
		case ']', '}':
			brackets = max(0, brackets-1)
		case '.':
			dots++
		case '\n':
			line++
			dots = 0
		case ',', '=':
			dots = 0
		}
		if brackets+dots > maxNesting {
			return fix.Advise(`write plain keys and lists, such as targets = ["t4", "h100"]`).
				Errorf("%s:%d: this is nested more than %d deep", path, line, maxNesting)
		}
	}
	return nil
}
