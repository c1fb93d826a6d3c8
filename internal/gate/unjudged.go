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
	all := list.Distinct(slices.Concat((*u)[i].Paths, paths))
	(*u)[i] = Skipped{reason, len(all), all}
}
