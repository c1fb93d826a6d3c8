package run

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/policy"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/fatbin"
	"archc/compiler/record"
	"archc/plugins/build"
	"archc/plugins/python"
	"archc/plugins/scan"
)

// survey returns the verdicts on what --verify names and on what was found, and their containers' entries.
func (b *Build) survey(named, found []string, installed []*python.Distribution) (*survey.Report, []record.Entry) {
	req := survey.Request{
		Arguments: append(survey.Paths(named...), survey.Argument{Name: "the build's output", Paths: found, Optional: len(named) > 0}),
		Policy:    b.setup.Policy, Named: b.Named, Planned: true, Record: b.lookup, Installed: installed, Torch: b.torch(),
		Rebuild: func(*survey.File) fix.Command { return b.Again(nil) },
	}
	var mu sync.Mutex
	entries := map[fatbin.Hash]record.Entry{}
	if b.Record != "" {
		req.Observe = func(it scan.Item) {
			for _, c := range it.File.Containers {
				hash, _ := c.Hash()
				if e, ok := b.lookup(hash); ok {
					mu.Lock()
					entries[hash] = e
					mu.Unlock()
				}
			}
		}
	}
	r := survey.Run(req)
	return r, slices.SortedFunc(maps.Values(entries), func(a, b record.Entry) int { return cmp.Compare(a.Hash, b.Hash) })
}

// lookup reads the record under today's rules: an object that an old rule exempted is stale, not exempt.
func (b *Build) lookup(hash fatbin.Hash) (record.Entry, bool) {
	e, ok := record.Cached(hash)
	if ok {
		implied := list.Filter(e.Rules, func(r policy.Rule) bool { return r.Implied })
		e.Rules = append(b.setup.Policy.Rules.For(e.Source), implied...)
	}
	return e, ok
}

// torch is the PyTorch that the outputs will meet. A wheel that was built in isolation is for the one that it
// asked for, which may be another.
func (b *Build) torch() python.Torch {
	if slices.ContainsFunc(b.steps, func(s build.Step) bool { return s.Python != "" && (s.Makes == build.Installs || !s.Isolated) }) {
		return b.python.Torch()
	}
	return python.Torch{}
}
