package files

import (
	"slices"
	"strings"
)

// Location is a file on disk, or something nested in one.
type Location struct {
	Path    string   // on disk
	Members []string // the name inside each archive, outermost first
}

// String puts a "!" before each member. That is for showing: a folder's name may hold a "!" too.
func (l Location) String() string {
	if len(l.Members) == 0 {
		return l.Path
	}
	return l.Path + "!" + strings.Join(l.Members, "!")
}

// Inside returns the location of a member of the archive at l.
func (l Location) Inside(member string) Location {
	return Location{l.Path, append(slices.Clip(l.Members), member)}
}

// Name is the innermost path: the last member's, or else the one on disk.
func (l Location) Name() string {
	if len(l.Members) == 0 {
		return l.Path
	}
	return l.Members[len(l.Members)-1]
}

// WithName returns the location of another path in the same archive, or on the same disk.
func (l Location) WithName(name string) Location {
	if len(l.Members) == 0 {
		return Location{Path: name}
	}
	return Location{l.Path, l.Members[:len(l.Members)-1]}.Inside(name)
}

// Under returns l's path from a folder whose Name is empty or ends in "/". If l lies in an archive under that folder,
// it is the archive's path.
func (l Location) Under(folder Location) (path string, ok bool) {
	last := len(folder.Members) - 1
	switch {
	case last < 0:
		return strings.CutPrefix(l.Path, folder.Path)
	case l.Path != folder.Path, len(l.Members) <= last, !slices.Equal(l.Members[:last], folder.Members[:last]):
		return "", false // l is not in the folder's archive
	}
	return strings.CutPrefix(l.Members[last], folder.Name())
}
