package policy

import (
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"archc/internal/list"
	"archc/internal/text"
)

// RuleFor returns a rule that matches one source and does nothing yet. It still matches when pip unpacks the project
// into another folder, or somebody clones it under another name.
func (p *Policy) RuleFor(source Place) Rule {
	top := list.FirstOr(source.Projects, Project{Folder: source.Root})
	rule := Rule{Match: PatternFor(source.Path, top.Folder)}
	if len(source.Projects) == 0 {
		return rule
	}
	switch folder := filepath.Base(top.Folder); {
	case len(top.Packages) > 0:
		rule.Project = top.Packages[0]
	case !p.liesIn(top.Folder) && !unpackedByInstaller().MatchString(folder):
		rule.Project = literal(folder)
	}
	startsAtTop := rule.Project != "" || top.Folder == source.Root // where "./" leads
	within, isWithin := strings.CutPrefix(source.Path, top.Folder+"/")
	if startsAtTop && isWithin && matchesSeveral(top.Folder, rule.Match) {
		rule.Match = "./" + literal(within)
	}
	return rule
}

// matchesSeveral reports whether a pattern matches more than one file under a folder, as it does where a project has
// vendored another.
func matchesSeveral(folder, pattern string) bool {
	found, _ := doublestar.Glob(os.DirFS(folder), "**/"+pattern, doublestar.WithNoFollow())
	return len(found) > 1
}

// unpackedByInstaller matches the folders that pip and uv name anew for each build.
var unpackedByInstaller = text.Pattern(`^(pip-.*|\.tmp.*|[0-9a-f]{7,}|.*_[0-9a-f]{32})$`)

// PatternFor returns a pattern for one file: its name, under its folder unless that is the project's top.
func PatternFor(path, top string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if dir != filepath.Dir(dir) && dir != top {
		name = filepath.Base(dir) + "/" + name
	}
	return literal(name)
}

var wildcard = text.Pattern(`[\\*?[\]{}]`)

// literal returns the pattern that matches a name. A policy is UTF-8, so "?" stands for a byte that is not.
func literal(name string) string {
	escaped := wildcard().ReplaceAllString(name, `\$0`)
	return strings.ReplaceAll(string([]rune(escaped)), string(utf8.RuneError), "?")
}
