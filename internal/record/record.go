// Package record holds what shims tell other archc processes. The record says which source and rules made each
// container, since a fatbin does not. The journal tells `archc run` what each call of the shim did. variables.go lists
// the private variables that pass between the processes.
package record

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
)

// Entry is what is known of one container.
type Entry struct {
	Hash   fatbin.Hash         `json:"hash"`
	Source string              `json:"source"`
	Rules  policy.Rules        `json:"rules,omitempty"`
	JIT    []archdb.Capability `json:"jit,omitempty"`    // targets that the toolkit could only serve with PTX
	Hollow []fatbin.Hollow     `json:"hollow,omitempty"` // on added architectures

	// An entry from an older archc has none of the next four.
	Asked         []archdb.Code   `json:"asked,omitempty"` // by the build
	Added         []archdb.Code   `json:"added,omitempty"`
	HollowAsAsked []fatbin.Hollow `json:"hollow_as_asked,omitempty"`
	Missing       []fatbin.Hollow `json:"missing,omitempty"` // kernels that the host registers and images lack

	// Shape is policy.Policy.Shape when it was compiled. An entry from an older archc has none.
	Shape string `json:"shape,omitempty"`

	// Excuse is the rule that would accept the hollow and missing kernels.
	Excuse policy.Rule `json:"excuse,omitzero"`

	// Root and Projects say where the source lay, as pip removes its folder after the build.
	Root     string           `json:"root,omitempty"`
	Projects []policy.Project `json:"projects,omitempty"`
}

// SourceUnder returns what a policy's rules are matched against, for a command in a folder.
func (e Entry) SourceUnder(p *policy.Policy, workFolder string) policy.Place {
	switch {
	case len(p.Rules) == 0:
		return policy.Place{Path: e.Source}
	case e.Root != "" && !files.Exists(e.Source):
		return policy.Place{Path: e.Source, Root: e.Root, Projects: e.Projects}
	}
	return p.Locate(e.Source, cmp.Or(e.Root, workFolder))
}

// withPaths returns the entries with each path changed.
func withPaths(entries []Entry, change func(string) string) []Entry {
	return list.Map(entries, func(e Entry) Entry {
		e.Source = change(e.Source)
		e.Root = change(e.Root)
		e.Projects = slices.Clone(e.Projects)
		for i, project := range e.Projects {
			e.Projects[i].Folder = change(project.Folder)
		}
		return e
	})
}

// IsComplete reports whether the entry names every kernel that is hollow or missing in its container.
func (e Entry) IsComplete() bool { return len(e.Asked)+len(e.Added) > 0 }

// ChangesVerdicts reports whether the container could fare otherwise if it were judged by its bytes alone.
func (e Entry) ChangesVerdicts() bool {
	isLTO := func(c archdb.Code) bool { return c.Kind == archdb.LTO }
	hasGaps := len(e.Hollow)+len(e.HollowAsAsked)+len(e.Missing) > 0
	return len(e.Rules) > 0 || len(e.JIT) > 0 || hasGaps || slices.ContainsFunc(e.Asked, isLTO)
}

// Lookup finds a container's entry.
type Lookup func(fatbin.Hash) (Entry, bool)

// Index is the Lookup over some entries. Of two entries for one container, the later counts.
func Index(entries []Entry) Lookup {
	byHash := map[fatbin.Hash]Entry{}
	for _, e := range entries {
		byHash[e.Hash] = e
	}
	return func(hash fatbin.Hash) (Entry, bool) {
		e, ok := byHash[hash]
		return e, ok
	}
}

// Or returns a Lookup that asks other where l has no entry.
func (l Lookup) Or(other Lookup) Lookup {
	return func(hash fatbin.Hash) (Entry, bool) {
		if e, ok := l(hash); ok {
			return e, true
		}
		return other(hash)
	}
}
