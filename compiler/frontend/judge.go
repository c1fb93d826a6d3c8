package frontend

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/text"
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

// Judge makes each member's result of the trimmed compiles, with the diagnostics of the witness. It fails unless
// they agree with every untrimmed compile that it is given, of which the witness's must be one.
func (c Class) Judge(trimmed, untrimmed Results) (Results, error) {
	witness, derived := c.Witness(), Results{}
	for _, m := range c {
		got, name := trimmed[m.From], m.Arch.As(archdb.PTX)
		want, isKnown := untrimmed[m.Arch]
		ptx, retargeted := Retarget(got.PTX, m.From, m.Arch)
		how := "trimmed"
		if m.From != m.Arch {
			how = "trimmed and shared"
		}
		switch {
		case !got.OK:
			return nil, fmt.Errorf("the trimmed source does not compile for %s", name)
		case bytes.Contains(ptx, []byte(poison)):
			return nil, fmt.Errorf("the device code for %s calls a host function", name)
		case !retargeted || isKnown && !bytes.Equal(ptx, want.PTX) || m.Witness && !isKnown:
			return nil, fmt.Errorf("the PTX for %s differs when %s", name, how)
		case isKnown && !sameStub(got.Stub, want.Stub):
			return nil, fmt.Errorf("the stubs for %s differ when %s", name, how)
		case !bytes.Equal(got.Diagnostics, trimmed[witness.From].Diagnostics),
			isKnown && !bytes.Equal(want.Diagnostics, untrimmed[witness.Arch].Diagnostics):
			return nil, fmt.Errorf("the warnings for %s are not the witness's", name)
		}
		derived[m.Arch] = Result{OK: true, PTX: ptx, Diagnostics: untrimmed[witness.Arch].Diagnostics}
	}
	return derived, nil
}
