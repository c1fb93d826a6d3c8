package cache

import (
	"fmt"
	"strconv"

	"archc/internal/text"
	"archc/internal/ui"
)

// JSON is the answer of `archc cache`.
type JSON struct {
	Schema int `json:"schema"`
	Contents
	Freed *int64 `json:"freed,omitempty"` // by --clean
}

var descriptions = map[Kind]string{
	Mirrors:  "links to a toolkit, with the shim; they stay, as builds may point at them",
	Packages: "what pip and uv built under each policy; it lies in their own caches",
	Notes:    "copies of records, edited options files, and how much memory compiles took",
}

// Print writes a row for each part of the cache.
func Print(p ui.Printer, c JSON) {
	rows := [][]ui.Cell{ui.Bold.Row("PART", "COUNT", "SIZE", "")}
	for _, part := range c.Parts {
		count := strconv.Itoa(part.Count)
		rows = append(rows, ui.Plain.Row(string(part.Kind), count, text.Size(part.Size), descriptions[part.Kind]))
	}
	p.Table("", rows)
	p.Line("")
	if c.Freed != nil {
		p.Line("freed " + text.Size(*c.Freed))
	}
	p.Line(fmt.Sprintf("%s in %s", text.Size(c.Size), c.Path))
	for _, part := range c.Parts {
		if len(part.Elsewhere) > 0 {
			p.Line(fmt.Sprintf("of that, the %s are in %s", part.Kind, text.Few(part.Elsewhere, 2)))
		}
	}
}
