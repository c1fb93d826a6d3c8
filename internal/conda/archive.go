package conda

import (
	"io"
	"path"
	"strings"

	"archc/internal/files"
)

// IsMetadata reports whether a member of an archive or image says which package some of the others belong to.
func IsMetadata(at files.Location) bool {
	if len(at.Members) == 0 {
		return false
	}
	name := at.Name()
	isRecord := path.Ext(name) == ".json" && path.Base(path.Dir(name)) == recordFolder
	return isRecord || name == indexFile
}

// Index collects what the members for which IsMetadata holds say. Its zero value is ready.
type Index struct {
	byFile   map[string]*Package // by the location as text
	archives []archive
}

// archive is a packed package, which owns all that lies under its top.
type archive struct {
	top   files.Location
	owner *Package
}

// Add reads a member for which IsMetadata holds.
func (x *Index) Add(at files.Location, r io.Reader) {
	if at.Name() == indexFile {
		top := at.WithName("")
		if n := len(at.Members); n > 1 && strings.HasPrefix(at.Members[n-2], "info-") {
			// A .conda has its files in another member.
			top = files.Location{Path: at.Path, Members: at.Members[:n-1]}.WithName("")
		}
		if p := packed(r, top.String()); p != nil {
			x.archives = append(x.archives, archive{top, p})
		}
		return
	}
	if x.byFile == nil {
		x.byFile = map[string]*Package{}
	}
	prefix := path.Dir(path.Dir(at.Name()))
	p := recorded(at.Name(), at.WithName(prefix).String())
	for _, name := range field[[]string](r, "files") {
		x.byFile[at.WithName(path.Join(prefix, name)).String()] = p
	}
}

// Owner returns the package that a member belongs to, or nil.
func (x *Index) Owner(file files.Location) *Package {
	for n := range file.Members { // it may be in an archive that the package installed
		if p := x.byFile[files.Location{Path: file.Path, Members: file.Members[:n+1]}.String()]; p != nil {
			return p
		}
	}
	for _, a := range x.archives {
		if _, ok := file.Under(a.top); ok {
			return a.owner
		}
	}
	return nil
}
