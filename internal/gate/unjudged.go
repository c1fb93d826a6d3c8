package gate

import (
	"slices"

	"archc/internal/list"
)

// Skip is why something was not judged. The JSON of `archc run` shows these names, so they stay.
type Skip string

// The reasons.
const (
	Ignored      Skip = "ignored"
	UnknownForm  Skip = "unknown-form"
	Gone         Skip = "gone"
	Unlinked     Skip = "unlinked"
	OlderFile    Skip = "older-file"
	OlderArchive Skip = "older-archive"
	Dependency   Skip = "dependency"
	OtherBuild   Skip = "other-build"
	OtherRun     Skip = "other-run"
	TooLarge     Skip = "too-large"
)

// Skipped is what was not judged for one reason.
type Skipped struct {
	Reason Skip     `json:"reason"`
	Count  int      `json:"count"`
	Paths  []string `json:"paths,omitempty"`
}

// Unjudged is all that was not judged.
type Unjudged []Skipped

// Add notes some paths.
func (u *Unjudged) Add(reason Skip, paths ...string) {
	if len(paths) == 0 {
		return
	}
	i := slices.IndexFunc(*u, func(s Skipped) bool { return s.Reason == reason })
	if i < 0 {
		i, *u = len(*u), append(*u, Skipped{Reason: reason})
	}
	(*u)[i].Paths = append((*u)[i].Paths, paths...)
}

// Counted returns a copy in which each reason has its paths in order, each once, and their count.
func (u Unjudged) Counted() Unjudged {
	return list.Map(u, func(s Skipped) Skipped {
		s.Paths = list.Distinct(s.Paths)
		s.Count = len(s.Paths)
		return s
	})
}
