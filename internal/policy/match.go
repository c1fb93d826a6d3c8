package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// Source is what a rule is matched against.
type Source struct {
	Path     string    // absolute
	Root     string    // see place.Place
	Projects []Project // that it belongs to
}

// SourceAt returns the source at a place.
func SourceAt(p Place) Source { return Source{p.Path, p.Root, p.Projects} }

// Locate finds the projects around a file that a command in a folder names.
func (p *Policy) Locate(path, workFolder string) Place {
	return PlaceOf(path, workFolder, p.File)
}

// Around finds the projects around a folder.
func (p *Policy) Around(folder string) Place {
	return p.Locate(filepath.Join(folder, FileName), folder)
}

// Root returns the folder at which patterns stop for the files of the project around a folder.
func (p *Policy) Root(workFolder string) string { return p.Around(workFolder).Root }

// For returns the rules that match a source.
func (rules Rules) For(source Source) Rules {
	return list.Filter(rules, func(r Rule) bool {
		return !r.isForPrebuilt() && r.appliesTo(source)
	})
}

func (r Rule) appliesTo(source Source) bool {
	matchesFrom := func(top string) bool {
		if !strings.HasPrefix(r.Match, "./") {
			top = source.Root
		}
		return r.Match == "" || MatchesWithin(top, r.Match, source.Path)
	}
	if r.Project == "" {
		return matchesFrom(source.Root)
	}
	return slices.ContainsFunc(source.Projects, func(p Project) bool { return namesAny(r.Project, p.Names()) && matchesFrom(p.Folder) })
}

// ForPrebuilt returns the rules for prebuilt code that apply to a file, whose package goes by these names.
func (rules Rules) ForPrebuilt(path, root string, packages ...string) Rules {
	return list.Filter(rules, func(r Rule) bool {
		isInPackage := r.Package == "" || namesAny(r.Package, packages)
		matches := r.Match == "" || MatchesWithin(root, r.Match, path)
		return r.isForPrebuilt() && isInPackage && matches
	})
}

// namesAny matches a pattern as pip compares names: case does not matter, and "_", "." and "-" are alike.
func namesAny(pattern string, names []string) bool {
	alike := strings.NewReplacer("_", "-", ".", "-")
	return slices.ContainsFunc(names, func(name string) bool {
		return doublestar.MatchUnvalidated(alike.Replace(strings.ToLower(pattern)), alike.Replace(strings.ToLower(name)))
	})
}

// MatchesWithin reports whether a pattern matches the last whole parts of a path. It does not see the folders that root
// lies in, nor root's own name. A pattern that starts with "/" must match all of the path, and one that starts with
// "./" all that follows root.
func MatchesWithin(root, pattern, path string) bool {
	path = filepath.ToSlash(path)
	within, isWithin := strings.CutPrefix(path, filepath.ToSlash(root)+"/")
	switch {
	case strings.HasPrefix(pattern, "/"):
	case strings.HasPrefix(pattern, "./") && root != "" && isWithin:
		pattern, path = strings.TrimPrefix(pattern, "./"), within
	default:
		pattern = "**/" + strings.TrimPrefix(pattern, "./")
		holdsPath := func(dir string) bool { return strings.HasPrefix(path, filepath.ToSlash(dir)+"/") }
		common, _ := list.Find(files.Upward(root), holdsPath)
		path = strings.TrimPrefix(strings.TrimPrefix(path, filepath.ToSlash(common)), "/")
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	return doublestar.MatchUnvalidated(pattern, path)
}

// RuleFor returns a rule that matches one source and does nothing yet. It still matches when pip unpacks the project
// into another folder, or somebody clones it under another name.
func (p *Policy) RuleFor(source Place) Rule {
	top := list.FirstOr(source.Projects, Project{Folder: source.Root})
	rule := Rule{Match: PatternFor(source.Path, top.Folder)}
	holdsPolicy := p.File != "" && files.IsSame(top.Folder, filepath.Dir(p.File))
	switch folder := filepath.Base(top.Folder); {
	case len(top.Packages) > 0:
		rule.Project = top.Packages[0]
	case len(source.Projects) > 0 && !holdsPolicy && !unpackedByInstaller().MatchString(folder):
		rule.Project = literal(folder)
	}
	if from := top.Folder; rule.Project != "" || from == source.Root {
		within, isWithin := strings.CutPrefix(source.Path, from+"/")
		if isWithin && len(source.Projects) > 0 && matchesSeveral(from, rule.Match) {
			rule.Match = "./" + literal(within)
		}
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

// literal returns the pattern that matches a name. A policy is UTF-8, so "?" stands for a byte that is not.
func literal(name string) string {
	var pattern strings.Builder
	for _, r := range name {
		switch {
		case r == '\uFFFD':
			pattern.WriteByte('?')
		case strings.ContainsRune(`\*?[]{}`, r):
			pattern.WriteString(`\` + string(r))
		default:
			pattern.WriteRune(r)
		}
	}
	return pattern.String()
}
