package why

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"archc/archdb/files"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/plugins/python"
)

var sitePath = text.Pattern(`/[^\s"'():]*/lib/python\d\.\d+t?/site-packages/`)

// environment returns the one that the trace's paths lead into, if that is on this machine and not among the
// sites of the usual one. Nothing in it is run.
func (l Log) environment(usual *python.Env) *python.Env {
	const mostTried = 100
	for _, site := range sitePath().FindAllString(l.words, mostTried) {
		if usual != nil && slices.ContainsFunc(usual.Sites, func(s string) bool { return files.Real(s) == files.Real(site) }) {
			return usual
		}
		if prefix := site[:strings.LastIndex(site, "/lib/python")]; python.IsEnvironment(prefix) {
			if env, err := python.Find(prefix); err == nil {
				return env
			}
		}
	}
	return usual
}

// names lists the distributions that the trace passes through, the innermost last.
func (l Log) names(installed []*python.Distribution) []*python.Distribution {
	trace, _, _ := strings.Cut(l.squashed, "\n")
	last := map[string]int{}
	for _, expr := range tracePatterns {
		for _, at := range expr().FindAllStringSubmatchIndex(trace, -1) {
			name := trace[at[2]:at[3]]
			last[name] = max(last[name], at[0]+1)
		}
	}
	place := map[*python.Distribution]int{}
	for _, d := range installed {
		for _, name := range d.Packages {
			top, _, _ := strings.Cut(name, ".")
			place[d] = max(place[d], last[strings.ToLower(top)])
		}
		for _, folder := range append(slices.Clone(d.Editable), d.Origin) { // a C++ check names its source where it was built
			if strings.HasPrefix(folder, "/") {
				place[d] = max(place[d], strings.LastIndex(trace, squash(folder)+"/")+1)
			}
		}
	}
	named := list.Filter(installed, func(d *python.Distribution) bool { return place[d] > 0 })
	slices.SortStableFunc(named, func(a, b *python.Distribution) int { return cmp.Compare(place[a], place[b]) })
	return named
}

// tracePatterns find a top-level package in a squashed trace.
var tracePatterns = []func() *regexp.Regexp{
	text.Pattern(`-packages/(\w+)[/.]`), text.Pattern(`\.egg/(\w+)[/.]`), text.Pattern(`torch\.ops\.(\w+)\.`), text.Pattern(`run'(\w+)::`),
}

// namesAnyPackage reports whether the trace passes through an installed package, here or elsewhere.
func (l Log) namesAnyPackage() bool { return strings.Contains(l.squashed, "-packages/") }
