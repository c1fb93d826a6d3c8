package archdb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archc/internal/list"
)

// CUDA is the version of a toolkit, or the newest toolkit that a driver fully serves, as 100*major+minor.
// Zero means not known.
type CUDA int

// NewCUDA makes a version from its parts.
func NewCUDA(major, minor int) CUDA { return CUDA(major*100 + minor) }

// ParseCUDA reads "12.9", and ignores a third part.
func ParseCUDA(s string) (CUDA, bool) {
	parts, ok := parseDotted(s)
	if !ok || len(parts) < 2 || parts[0] < 1 || parts[0] > 99 || parts[1] > 99 {
		return 0, false
	}
	return NewCUDA(parts[0], parts[1]), true
}

// Major is the part before the dot.
func (v CUDA) Major() int { return int(v) / 100 }

func (v CUDA) String() string { return fmt.Sprintf("%d.%d", v/100, v%100) }

// MarshalText writes the version as "12.9".
func (v CUDA) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what ParseCUDA reads.
func (v *CUDA) UnmarshalText(b []byte) error {
	return unmarshal(v, b, ParseCUDA, "a version such as 12.9")
}

// minorCompatibleFrom is the first major whose minor versions share a driver floor and a binary interface.
const minorCompatibleFrom = 11

// Matches reports whether code from the two toolkits can share a process, as an extension does with PyTorch.
func (v CUDA) Matches(w CUDA) bool {
	minorsMix := v.Major() == w.Major() && v.Major() >= minorCompatibleFrom
	return v == w || minorsMix
}

// ISA is a version of the PTX language, as 100*major+minor.
type ISA int

// NewISA makes a version from its parts.
func NewISA(major, minor int) ISA { return ISA(NewCUDA(major, minor)) }

func (v ISA) String() string { return CUDA(v).String() }

// UnmarshalText reads "8.8".
func (v *ISA) UnmarshalText(b []byte) error { return (*CUDA)(v).UnmarshalText(b) }

// CUDA returns the first CUDA version that reads this PTX. Past the table, PTX n.m is taken to go on
// arriving with CUDA (n+4).m.
func (v ISA) CUDA() CUDA {
	for _, t := range db().Toolkits {
		if t.ISA >= v {
			return t.CUDA
		}
	}
	return CUDA(v) + NewCUDA(4, 0)
}

// Release is a driver's own version number, as far as it was given: 535 or 535.104.05.
type Release []int

// UnmarshalText reads "450.80.02".
func (r *Release) UnmarshalText(b []byte) error {
	return unmarshal(r, b, parseDotted, "a driver version such as 535.104.05")
}

func (r Release) String() string {
	return strings.Join(list.Map(r, func(n int) string { return fmt.Sprintf("%02d", n) }), ".")
}

// before reports whether r is surely older than s: parts that either leaves out do not count.
func (r Release) before(s Release) bool {
	n := min(len(r), len(s))
	return slices.Compare(r[:n], s[:n]) < 0
}

// parseDotted reads up to four numbers with dots between them.
func parseDotted(s string) (Release, bool) {
	var parts Release
	for field := range strings.SplitSeq(s, ".") {
		n, err := strconv.ParseUint(field, 10, 20)
		if err != nil {
			return nil, false
		}
		parts = append(parts, int(n))
	}
	return parts, len(parts) <= 4
}
