// Package archdb knows NVIDIA's architectures, products, toolkits and drivers, and answers whether an
// image runs on a GPU with a driver. Its facts are the TOML files under data/. It does no I/O.
package archdb

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Capability is a compute capability without its dot: 86 for 8.6, 120 for 12.0.
type Capability int

// Major is the part before the dot.
func (c Capability) Major() int { return int(c) / 10 }

// Dotted writes the capability as "8.6".
func (c Capability) Dotted() string { return fmt.Sprintf("%d.%d", c/10, c%10) }

// Plain is the capability's architecture without a suffix.
func (c Capability) Plain() Arch { return Arch{Capability: c} }

// Suffix narrows where an architecture's code runs.
type Suffix string

// The suffixes that nvcc has.
const (
	Specific Suffix = "a" // that capability only
	Family   Suffix = "f" // that capability and the later ones of its family
)

// Arch is an architecture as nvcc names it: 86, 90a, 100f.
type Arch struct {
	Capability
	Suffix Suffix
}

// Number writes the architecture as "90a".
func (a Arch) Number() string { return strconv.Itoa(int(a.Capability)) + string(a.Suffix) }

func (a Arch) String() string { return "sm_" + a.Number() }

// IsPlain reports whether the architecture has no suffix.
func (a Arch) IsPlain() bool { return a.Suffix == "" }

// Compare orders architectures from old to new.
func (a Arch) Compare(b Arch) int {
	return cmp.Or(cmp.Compare(a.Capability, b.Capability), cmp.Compare(a.Suffix, b.Suffix))
}

// MarshalText writes the architecture as "sm_90a".
func (a Arch) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads what ParseArch reads.
func (a *Arch) UnmarshalText(b []byte) error {
	parsed, ok := ParseArch(string(b))
	if !ok {
		return fmt.Errorf("%q is not an architecture; write it as sm_86, 8.6 or 90a", b)
	}
	*a = parsed
	return nil
}

// ParseArch reads an architecture as people write it: sm_86, compute_86, 8.6, 86, 90a, 8.6+PTX.
func ParseArch(s string) (Arch, bool) {
	s = strings.TrimSuffix(squash(s), "+ptx")
	for _, prefix := range []string{"sm", "compute"} {
		s = strings.TrimPrefix(s, prefix)
	}
	if major, minor, dotted := strings.Cut(s, "."); dotted {
		if len(strings.TrimRight(minor, "af")) != 1 {
			return Arch{}, false
		}
		s = major + minor
	}
	a, ok := parseNumber(s)
	// Larger numbers are product names with the letters left out: 750, 980.
	return a, ok && a.Capability < 300
}

func parseNumber(s string) (Arch, bool) {
	digits := strings.TrimRight(s, "af")
	n, err := strconv.Atoi(digits)
	if err != nil || n < 10 || n > 999 || strconv.Itoa(n) != digits || len(s) > len(digits)+1 {
		return Arch{}, false
	}
	return Arch{Capability(n), Suffix(s[len(digits):])}, true
}

// Kind is the form of device code, named by its prefix on nvcc's command line.
type Kind string

// The forms of device code.
const (
	SASS Kind = "sm"      // machine code
	PTX  Kind = "compute" // assembly that a driver compiles at load
	LTO  Kind = "lto"     // intermediate code that only a device link compiles
)

// Code names an image in a fatbin: sm_86, compute_90, lto_80.
type Code struct {
	Kind Kind
	Arch
}

// As names the architecture's image of one kind.
func (a Arch) As(kind Kind) Code { return Code{kind, a} }

func (c Code) String() string { return string(c.Kind) + "_" + c.Number() }

// MarshalText writes the code as nvcc does.
func (c Code) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what ParseCode reads.
func (c *Code) UnmarshalText(b []byte) error {
	parsed, ok := ParseCode(string(b))
	if !ok {
		return fmt.Errorf("%q is not the name of an image, such as sm_86 or compute_90", b)
	}
	*c = parsed
	return nil
}

// ParseCode reads a name in nvcc's exact spelling.
func ParseCode(s string) (Code, bool) {
	prefix, number, _ := strings.Cut(s, "_")
	arch, ok := parseNumber(number)
	kind := Kind(prefix)
	return Code{kind, arch}, ok && (kind == SASS || kind == PTX || kind == LTO)
}

// Compare orders codes with SASS first, each kind from old to new.
func (c Code) Compare(d Code) int {
	order := []Kind{SASS, PTX, LTO}
	return cmp.Or(cmp.Compare(slices.Index(order, c.Kind), slices.Index(order, d.Kind)), c.Arch.Compare(d.Arch))
}

// SortedCodes returns the distinct codes in order.
func SortedCodes(codes []Code) []Code {
	return slices.Compact(slices.SortedFunc(slices.Values(codes), Code.Compare))
}

// squash removes what does not matter in a name: case, spaces, "_" and "-".
func squash(s string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(s, func(r rune) bool {
		return strings.ContainsRune(" \t\r\n\u00a0_-()", r)
	}), ""))
}
