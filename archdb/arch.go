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
	return unmarshal(a, b, ParseArch, "an architecture; write it as sm_86, 8.6 or 90a")
}

// ParseArch reads an architecture as people write it: sm_86, compute_86, 8.6, 86, 90a, 8.6+PTX.
func ParseArch(s string) (Arch, bool) {
	s = strings.TrimSuffix(squash(s), "+ptx")
	s = strings.TrimPrefix(s, "sm")
	s = strings.TrimPrefix(s, "compute")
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

// parseNumber reads what Arch.Number writes.
func parseNumber(s string) (Arch, bool) {
	number := strings.TrimRight(s, "af")
	suffix := s[len(number):]
	n, _ := strconv.Atoi(number)
	if n < 10 || n > 999 || strconv.Itoa(n) != number || len(suffix) > 1 {
		return Arch{}, false
	}
	return Arch{Capability(n), Suffix(suffix)}, true
}

// Kind is the form of device code, named by its prefix on nvcc's command line.
type Kind string

// The forms of device code.
const (
	SASS Kind = "sm"      // machine code
	PTX  Kind = "compute" // assembly that a driver compiles at load
	LTO  Kind = "lto"     // intermediate code that only a device link compiles
)

// kinds has them in the order that codes are listed in.
var kinds = []Kind{SASS, PTX, LTO}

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
	return unmarshal(c, b, ParseCode, "the name of an image, such as sm_86 or compute_90")
}

// ParseCode reads a name in nvcc's exact spelling.
func ParseCode(s string) (Code, bool) {
	prefix, number, _ := strings.Cut(s, "_")
	arch, ok := parseNumber(number)
	kind := Kind(prefix)
	return arch.As(kind), ok && slices.Contains(kinds, kind)
}

// Compare orders codes with SASS first, each kind from old to new.
func (c Code) Compare(d Code) int {
	return cmp.Or(cmp.Compare(slices.Index(kinds, c.Kind), slices.Index(kinds, d.Kind)), c.Arch.Compare(d.Arch))
}

// SortedCodes returns the distinct codes in order.
func SortedCodes(codes []Code) []Code {
	return slices.Compact(slices.SortedFunc(slices.Values(codes), Code.Compare))
}

// unmarshal makes an UnmarshalText of a parser. What says what the text should have been.
func unmarshal[T any](value *T, b []byte, parse func(string) (T, bool), what string) error {
	parsed, ok := parse(string(b))
	if !ok {
		return fmt.Errorf("%q is not %s", b, what)
	}
	*value = parsed
	return nil
}

const digits = "0123456789"

// squash removes what does not matter in a name: case, spaces, "_" and "-".
func squash(s string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(s, func(r rune) bool {
		return strings.ContainsRune(" \t\r\n\u00a0_-()", r)
	}), ""))
}
