package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archc/internal/files"
	"archc/internal/list"
)

// For returns the rules that match a source.
func (rules Rules) For(source Place) Rules {
	return list.Filter(rules, func(r Rule) bool {
		return !r.isForPrebuilt() && r.appliesTo(source)
	})
}

// appliesTo matches a pattern that starts with "./" from the top of the rule's project, if the rule names one.
func (r Rule) appliesTo(source Place) bool {
	matchesFrom := func(top string) bool {
		if !strings.HasPrefix(r.Match, "./") {
			top = source.Root
		}
		return r.Match == "" || MatchesWithin(top, r.Match, source.Path)
	}
	if r.Project == "" {
		return matchesFrom(source.Root)
	}
	return slices.ContainsFunc(source.Projects, func(p Project) bool {
		return namesAny(r.Project, p.Names()) && matchesFrom(p.Folder)
	})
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
	pattern = alike.Replace(strings.ToLower(pattern))
	return slices.ContainsFunc(names, func(name string) bool {
		return doublestar.MatchUnvalidated(pattern, alike.Replace(strings.ToLower(name)))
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
		path = strings.TrimPrefix(strings.TrimPrefix(path, commonFolder(path, root)), "/")
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	return doublestar.MatchUnvalidated(pattern, path)
}

// AsFolders writes a location as patterns see it, with each archive as a folder.
func AsFolders(at files.Location) string {
	return strings.Join(append([]string{at.Path}, at.Members...), "/")
}

// Ignores reports whether any of some patterns names a location under root. A pattern may take an archive for a
// folder, or name a member as reports do.
func Ignores(patterns []string, root string, at files.Location) bool {
	return slices.ContainsFunc(patterns, func(glob string) bool {
		return MatchesWithin(root, strings.ReplaceAll(glob, "!/", "/"), AsFolders(at)) ||
			MatchesWithin(root, glob, at.String())
	})
}
