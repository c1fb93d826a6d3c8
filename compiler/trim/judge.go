package trim

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/text"
)

// Result is what a run of cicc gave.
type Result struct {
	OK                     bool
	PTX, Stub, Diagnostics []byte
}

// Results are the runs for some architectures.
type Results map[archdb.Arch]Result

// incidental matches a stub's own file name, and the names in it that count all that cicc has read.
var incidental = text.Pattern(`(?m)^# 1 ".*\.stub\.c"$|\b__T\d+\b`)

// sameStub takes the typedefs in any order, as that follows the first use of each type, even by host code.
func sameStub(a, b []byte) bool {
	normal := func(stub []byte) []string {
		var typedefs, rest []string
		for line := range strings.Lines(string(incidental().ReplaceAll(stub, nil))) {
			if strings.HasPrefix(line, "typedef ") {
				typedefs = append(typedefs, line)
			} else {
				rest = append(rest, line)
			}
		}
		slices.Sort(typedefs)
		return append(typedefs, rest...)
	}
	return slices.Equal(normal(a), normal(b))
}

// Judge fails unless the class's trimmed compiles agree with every untrimmed one that it is given, of which the
// witnesses' must be some. If it passes, the trimmed PTX may stand with the witness's diagnostics.
func (c Class) Judge(trimmed, untrimmed Results) error {
	for _, s := range c {
		got, name := trimmed[s.Arch], s.Arch.As(archdb.PTX)
		want, isKnown := untrimmed[s.Arch]
		switch {
		case !got.OK:
			return fmt.Errorf("the trimmed source does not compile for %s", name)
		case CallsEmptied(got.PTX):
			return fmt.Errorf("the device code for %s calls a host function", name)
		case (isKnown || s.Witness) && !bytes.Equal(got.PTX, want.PTX):
			return fmt.Errorf("the PTX for %s differs when trimmed", name)
		case isKnown && !sameStub(got.Stub, want.Stub):
			return fmt.Errorf("the stubs for %s differ when trimmed", name)
		case !bytes.Equal(got.Diagnostics, trimmed[c.Witness()].Diagnostics),
			isKnown && !bytes.Equal(want.Diagnostics, untrimmed[c.Witness()].Diagnostics):
			return fmt.Errorf("the warnings for %s are not the witness's", name)
		}
	}
	return nil
}
