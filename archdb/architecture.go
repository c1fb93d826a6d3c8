package archdb

import "cmp"

// Architecture is a row of data/architectures.toml.
type Architecture struct {
	CC          Capability
	Generation  string
	First, Last CUDA       // the toolkits that build it; Last is zero while they still do
	Specific    CUDA       // the first toolkit with its "a" form
	FamilyFrom  CUDA       `toml:"family_from"` // the first toolkit with its "f" form
	Tegra       bool       // a Jetson's chip
	Chip        string     // its name in a Jetson's device tree
	Renamed     Capability // what later toolkits call the same chip
	LastDriver  CUDA       `toml:"last_driver"`
	Sourced
}

// Architectures lists the known architectures from old to new.
func Architectures() []Architecture { return db().Architectures }

// TorchArchNames maps the names that TORCH_CUDA_ARCH_LIST may hold, such as "Ampere", to the items that they stand for:
// "8.0 8.6+PTX". The caller must not change the map.
func TorchArchNames() map[string]string { return db().TorchNames.Means }

// IsFloorMacro reports whether a project defines this macro as the oldest architecture that a source compiles for.
func IsFloorMacro(name string) bool {
	return db().Floors.has(name, func(a, b string) bool { return a == b })
}

// Info returns the capability's row, which is empty if the database lacks the capability.
func (c Capability) Info() Architecture { return *c.row() }

// row is Info without the copy, as a verdict asks for each image.
func (c Capability) row() *Architecture {
	rows := Architectures()
	for i := range rows {
		if rows[i].CC == c {
			return &rows[i]
		}
	}
	return &noArchitecture
}

var noArchitecture Architecture

// Known reports whether the database has the capability.
func (c Capability) Known() bool { return c.row().CC != 0 }

func (c Capability) isTegra() bool { return c.row().Tegra }

// Chip returns the capability's current name, so that two names of one chip compare equal.
func (c Capability) Chip() Capability { return cmp.Or(c.row().Renamed, c) }

// Names lists every name that toolkits have had for the capability's chip, its own first.
func (c Capability) Names() []Capability {
	names := []Capability{c}
	for _, a := range Architectures() {
		isSameChip := a.CC == c.Chip() || a.Renamed == c
		if isSameChip && a.CC != c {
			names = append(names, a.CC)
		}
	}
	return names
}

// Toolkits returns the first and last toolkit that build the architecture. First is zero if the database
// knows of none, and last is zero while current toolkits build it.
func (a Arch) Toolkits() (first, last CUDA) {
	row := a.Info()
	return map[Suffix]CUDA{"": row.First, Specific: row.Specific, Family: row.FamilyFrom}[a.Suffix], row.Last
}
