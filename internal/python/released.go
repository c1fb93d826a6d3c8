package python

import (
	"strings"

	"archc/internal/files"
)

// These take a location as text, with "!" before each member. archc itself passes a files.Location.

// IsMetadata is IsMetadataAt for a location as text.
func IsMetadata(name string) bool { return IsMetadataAt(locate(name)) }

// Add is AddAt for a location as text.
func (x *Index) Add(name, content string) { x.AddAt(locate(name), content) }

// Owner is OwnerAt for a location as text.
func (x *Index) Owner(file string) *Distribution { return x.OwnerAt(locate(file)) }

// TorchFor is TorchAt for a location as text.
func (x *Index) TorchFor(file string) Torch { return x.TorchAt(locate(file)) }

// locate takes each "!" for the start of a member, unless the disk has a folder with it in its name.
func locate(name string) files.Location {
	parts := strings.Split(name, "!")
	at := files.Location{Path: parts[0]}
	for _, part := range parts[1:] {
		folder, _, _ := strings.Cut(part, "/")
		if at.Members == nil && files.Exists(at.Path+"!"+folder) {
			at.Path += "!" + part
		} else {
			at = at.Inside(part)
		}
	}
	return at
}
