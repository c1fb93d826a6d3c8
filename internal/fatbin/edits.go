package fatbin

import (
	"debug/elf"
	"encoding/json"
	"io"

	"archc/archdb"
)

// EditSection is where a linked file lists its Edits, as JSON.
const EditSection = ".archc"

// Edit is what one run of archc did to a linked file.
type Edit struct {
	Command string        `json:"command"` // slim or repair
	Targets []string      `json:"targets"`
	Archs   []archdb.Arch `json:"archs"`             // of the targets
	Dropped []archdb.Code `json:"dropped,omitempty"` // from any container
	Added   []archdb.Code `json:"added,omitempty"`
	Cuts    []Cut         `json:"cuts,omitzero"` // nil in a repair, and in a slim by an older archc
}

// Cut is what a slim made of one or more containers with code.
type Cut struct {
	Had  []archdb.Code `json:"had"`
	Kept []archdb.Code `json:"kept"`
}

// editsOf returns no edits if their list cannot be read: the file is then judged as if nobody had edited it.
func editsOf(e *elf.File) (edits []Edit) {
	const longest = 1 << 20
	s := e.Section(EditSection)
	if s == nil || s.Flags&elf.SHF_COMPRESSED != 0 {
		return nil
	}
	if json.NewDecoder(io.LimitReader(s.Open(), longest)).Decode(&edits) != nil {
		return nil
	}
	return edits
}
