package python

import (
	"io/fs"
	"path/filepath"
	"strings"

	"archc/internal/list"
)

// Sources returns the text of the distribution's Python files that lie near the top of its packages, where the loading of
// libraries is arranged. A nil distribution has none.
func (d *Distribution) Sources() []string {
	const deepest, most = 3, 2000
	if d == nil {
		return nil
	}
	var all []string
	for _, root := range append([]string{d.Site}, d.Editable...) {
		for _, name := range list.Filter(d.Packages, fs.ValidPath) {
			for depth := range deepest + 1 {
				pattern := escapeGlob(filepath.Join(root, name)) + strings.Repeat("/*", depth) + ".py"
				paths, _ := filepath.Glob(pattern)
				all = append(all, list.Map(paths[:min(len(paths), max(0, most-len(all)))], readSmall)...)
			}
		}
	}
	return all
}
