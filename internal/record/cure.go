package record

import (
	"fmt"
	"path/filepath"

	"archc/internal/list"
	"archc/internal/text"
)

// Cure is what was added to the compile of some sources, which had failed without it.
type Cure struct {
	Sources []string `json:"sources"`
	Added   string   `json:"added"`
	Reason  string   `json:"reason"`
	Change  string   `json:"change"` // that the project should make
}

func (c Cure) String() string {
	names := text.Few(list.Map(c.Sources, filepath.Base), 3)
	return fmt.Sprintf("cured %s with %s, as %s; the project should %s", names, c.Added, c.Reason, c.Change)
}

// MergeCures returns each cure once, with all its sources.
func MergeCures(all []Cure) []Cure {
	return list.Map(list.Groups(all, func(c Cure) string { return c.Added + c.Change }), func(alike []Cure) Cure {
		merged := alike[0]
		merged.Sources = nil
		for _, c := range alike {
			merged.Sources = append(merged.Sources, c.Sources...)
		}
		merged.Sources = list.Distinct(merged.Sources)
		return merged
	})
}
