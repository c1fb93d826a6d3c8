package frontend

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"sync"

	"github.com/BurntSushi/toml"

	"archc/archdb"
)

// Release is one build of the toolkit's compiler.
type Release struct{ Major, Minor, Build int }

// UnmarshalText reads "12.9.86".
func (r *Release) UnmarshalText(b []byte) error {
	_, err := fmt.Sscanf(string(b), "%d.%d.%d", &r.Major, &r.Minor, &r.Build)
	return err
}

//go:embed sharing.toml
var sharingTOML string

type sharingRow struct {
	Release Release
	Groups  [][]archdb.Arch
}

var sharing = sync.OnceValue(func() []sharingRow {
	var table struct{ Toolkit []sharingRow }
	if _, err := toml.Decode(sharingTOML, &table); err != nil {
		panic(err) // it is embedded, and tested
	}
	return table.Toolkit
})

// Groups lists the sets of architectures that a release is known to make the same PTX for.
func (r Release) Groups() [][]archdb.Arch {
	for _, row := range sharing() {
		if row.Release == r {
			return row.Groups
		}
	}
	return nil
}

func (r Release) shares(a, b Source) bool {
	return a.Arch.IsPlain() && b.Arch.IsPlain() && a.Trimmed == b.Trimmed && !a.AsksArch &&
		slices.ContainsFunc(r.Groups(), func(group []archdb.Arch) bool {
			return slices.Contains(group, a.Arch) && slices.Contains(group, b.Arch)
		})
}

// Retarget returns one architecture's PTX as another's. It fails unless the PTX names its target just once.
func Retarget(ptx []byte, from, to archdb.Arch) ([]byte, bool) {
	if from == to {
		return ptx, true
	}
	old := []byte("\n.target " + from.String() + "\n")
	return bytes.Replace(ptx, old, []byte("\n.target "+to.String()+"\n"), 1), bytes.Count(ptx, old) == 1
}
