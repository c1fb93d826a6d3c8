package scan

import (
	"path"
	"strings"

	"archc/internal/list"
)

// overlay is what the layers read so far, from the top down, hide of those below.
type overlay struct {
	paths    map[string]bool // replaced or deleted
	contents map[string]bool // folders of which everything inside is gone
}

func (o overlay) hides(name string) bool {
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		if o.contents[dir] {
			return true
		}
	}
	return o.paths[name]
}

// apply returns a layer's entries that show, and adds the layer to the overlay.
func (o overlay) apply(entries []*tarEntry) []*tarEntry {
	const whiteout, opaque = ".wh.", ".wh..wh..opq"
	visible := list.Filter(entries, func(e *tarEntry) bool {
		return !o.hides(e.name) && !strings.HasPrefix(path.Base(e.name), whiteout)
	})
	for _, e := range entries {
		dir, base := path.Split(e.name)
		if base == opaque {
			o.contents[path.Clean(dir)] = true
			continue
		}
		name := e.name
		if deleted, ok := strings.CutPrefix(base, whiteout); ok {
			name = path.Join(dir, deleted)
		}
		o.paths[name] = true
		o.contents[name] = o.contents[name] || !e.isDir
	}
	return visible
}
