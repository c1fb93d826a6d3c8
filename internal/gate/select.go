package gate

import (
	"maps"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
)

// Role is what is known of a file's place in a build.
type Role int

// The roles, from the surest on.
const (
	Made      Role = iota // a result of the build, from this run or an earlier one
	Part                  // made by the build, most likely on the way to a result
	Nearby                // new, and near where the shim wrote; it may be another build's
	Older                 // from before this run; it may be left over, or someone else's
	Bystander             // as Older, beside a command that is not known to build that folder
)

// Candidate is a file that may be an output.
type Candidate struct {
	Path     string
	Role     Role
	IsObject bool
	IsLoose  bool

	IsPackaged bool // it is a wheel, or installed in a site

	Hashes   []fatbin.Hash // of its containers with code
	IsBroken bool
	IsOpaque bool // it has device code that cannot be seen until it is linked
}

// Choice is what the choice among the candidates depends on.
type Choice struct {
	Candidates   []Candidate          // all but those that are Made, which have been judged
	Judged       map[fatbin.Hash]bool // the containers in those
	HoldsCode    bool                 // any of them has code
	Events       []record.Event
	OnlyPackages bool // the build's results are packages, so its parts cannot stand in for them
}

// Select returns the candidates to judge as well, and those from before this run that it leaves out though they have
// code of their own. A file whose code is all in another that is judged is neither: that one shows all that it would,
// and also what the link added.
func Select(c Choice) (judge, older []string) {
	covered, own := maps.Clone(c.Judged), c.compiled()
	candidates := slices.Clone(c.Candidates)
	if c.OnlyPackages && !c.HoldsCode && len(c.Events) > 0 {
		candidates = list.Filter(candidates, func(x Candidate) bool { return x.Role == Nearby && x.IsPackaged })
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return a.rank() - b.rank() })
	anyMade := c.HoldsCode
	for _, x := range candidates {
		switch {
		case !x.matters(covered, own, anyMade):
			continue
		case x.Role == Bystander, x.Role == Older && anyMade:
			older = append(older, x.Path)
			continue
		}
		judge = append(judge, x.Path)
		anyMade = anyMade || x.Role != Older
		for _, h := range x.Hashes {
			covered[h] = true
		}
	}
	return judge, older
}

// rank puts what is linked before what it may be linked from.
func (x Candidate) rank() int {
	rank := 2 * slices.Index([]Role{Nearby, Part, Older, Bystander}, x.Role)
	if x.IsObject {
		rank++
	}
	return rank
}

// matters reports whether a candidate could show something that the files judged so far do not. Those hold the covered
// containers, and own are the build's.
func (x Candidate) matters(covered, own map[fatbin.Hash]bool, anyMade bool) bool {
	switch {
	case x.Role == Nearby:
		return !x.IsObject && slices.ContainsFunc(x.Hashes, func(h fatbin.Hash) bool { return own[h] })
	case x.Role == Part && x.IsBroken, x.IsOpaque && !anyMade:
		return true
	}
	return slices.ContainsFunc(x.Hashes, func(h fatbin.Hash) bool { return !covered[h] })
}

// compiled returns the containers that the shim made, or that are in the build's parts.
func (c Choice) compiled() map[fatbin.Hash]bool {
	own := map[fatbin.Hash]bool{}
	for _, e := range c.Events {
		for _, entry := range e.Entries {
			own[entry.Hash] = true
		}
	}
	for _, x := range c.Candidates {
		for _, h := range x.Hashes {
			own[h] = own[h] || x.Role == Part
		}
	}
	return own
}

// GoneSources lists the sources that the shim compiled, and whose code is in none of the files that were found.
func GoneSources(events []record.Event, found map[fatbin.Hash]bool) []string {
	isFound := map[string]bool{}
	for _, e := range events {
		for _, entry := range e.Entries {
			isFound[entry.Source] = isFound[entry.Source] || found[entry.Hash]
		}
	}
	return list.Filter(slices.Sorted(maps.Keys(isFound)), func(source string) bool { return !isFound[source] })
}

// Unserved lists the sources of which no copy serves some target, though each copy's own floor exempts it. A project
// with a floor builds one module for each architecture, and a module may leave a GPU out only if another serves it.
func Unserved(entries []record.Entry, targets []archdb.Target) []string {
	var sources []string
	for _, t := range targets {
		served := map[string]bool{}
		for _, e := range entries {
			floors := list.Filter(e.Rules, func(r policy.Rule) bool { return r.Implied })
			served[e.Source] = served[e.Source] || floors.Allow(t.Arch)
		}
		for source, isServed := range served {
			if !isServed {
				sources = append(sources, source)
			}
		}
	}
	return list.Distinct(sources)
}
