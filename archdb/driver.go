package archdb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archc/internal/fix"
)

// Driver is what is known of a machine's driver. The zero value is "none named".
type Driver struct {
	Name    string  // as a target writes it: 535, cuda-12.2, jetpack-6.1
	CUDA    CUDA    // the newest toolkit that it fully serves
	release Release // where it was named by its own version
	jetPack *JetPack
	kernel  Release // the version of the kernel's driver, if cuda-compat runs on top of it
	beyond  bool    // newer than the table, so CUDA is only a lower bound
}

// ParseDriver reads "535", "535.104.05", "cuda-12.2" or "jetpack-6.1".
func ParseDriver(name string) (Driver, error) {
	s := squash(name)
	if version, ok := strings.CutPrefix(s, "cuda"); ok {
		if !strings.Contains(version, ".") {
			version += ".0"
		}
		if v, ok := ParseCUDA(version); ok {
			return Driver{Name: "cuda-" + v.String(), CUDA: v}, nil
		}
	}
	if version, ok := strings.CutPrefix(s, "jetpack"); ok {
		return parseJetPack(version)
	}
	release, ok := parseDotted(strings.TrimPrefix(s, "r"))
	if !ok || release[0] < 100 || release[0] > 9999 {
		const forms = "its version (535, 535.104.05), its CUDA version (cuda-12.2) or a JetPack (jetpack-6.1)"
		return Driver{}, fix.Advise("write "+forms).Errorf("unknown driver %q", name)
	}
	toolkits := db().Toolkits
	d := Driver{Name: release.String(), release: release, beyond: release[0] > NewestToolkit().Info().Driver}
	for _, t := range toolkits {
		if t.Driver <= release[0] {
			d.CUDA = t.CUDA
		}
	}
	if d.CUDA == 0 {
		return Driver{}, fix.Advise("name driver %d or newer, or its CUDA version, such as cuda-8.0",
			toolkits[0].Driver).
			Errorf("driver %s is older than any that archc knows", d.Name)
	}
	return d, nil
}

// WithCompat returns the driver as it is under cuda-compat, which gives it a newer CUDA.
func (d Driver) WithCompat(v CUDA) Driver {
	if v <= d.CUDA {
		return d
	}
	return Driver{Name: "cuda-" + v.String(), CUDA: v, kernel: d.release}
}

// Version is the driver as its machine shows it.
func (d Driver) Version() string {
	return cmp.Or(d.kernel.String(), d.Name)
}

// Need is the oldest driver that loads some code. The zero value is met by any driver.
type Need struct {
	CUDA    CUDA
	release Release // a floor within the branch
}

// NeedOfToolkit is the oldest driver for SASS from a toolkit, and for its runtime library.
func NeedOfToolkit(v CUDA) Need {
	first := NewCUDA(v.Major(), 0)
	if v == first || v.Major() < minorCompatibleFrom {
		return Need{CUDA: v}
	}
	return Need{first, first.Info().Floor}
}

// NeedOfPTX is the oldest driver that compiles PTX of a version: minor-version compatibility excludes it.
func NeedOfPTX(v ISA) Need { return Need{CUDA: v.CUDA()} }

// NeedOfZstd is the oldest driver that unpacks an image compressed with zstd.
func NeedOfZstd() Need { return Need{CUDA: db().Zstd.CUDA} }

// NeedOfGPU is the oldest driver that knows a GPU.
func NeedOfGPU(c Capability) Need { return Need{CUDA: c.Info().First} }

// And returns the need that meets both.
func (n Need) And(m Need) Need {
	if cmp.Or(cmp.Compare(m.CUDA, n.CUDA), slices.Compare(m.release, n.release)) > 0 {
		return m
	}
	return n
}

// Driver names the needed driver as a target would.
func (n Need) Driver() string {
	switch {
	case len(n.release) > 0:
		return n.release.String()
	case n.CUDA.Known():
		return fmt.Sprint(n.CUDA.Info().Driver)
	}
	return "cuda-" + n.CUDA.String()
}

// Meets reports whether the driver is as new as needed. With none named, the newest is assumed.
func (d Driver) Meets(n Need) Fit {
	switch {
	case d.CUDA == 0, d.CUDA >= n.CUDA && !d.release.before(n.release):
		return Yes
	case d.beyond:
		return Unsure
	}
	return No
}

func (d Driver) String() string {
	switch {
	case len(d.kernel) > 0:
		return fmt.Sprintf("driver %s (CUDA %s through cuda-compat)", d.kernel, d.CUDA)
	case d.jetPack != nil:
		return fmt.Sprintf("%s (CUDA %s)", d.Name, d.CUDA)
	case len(d.release) > 0:
		return fmt.Sprintf("driver %s (CUDA %s)", d.Name, d.CUDA)
	}
	return "a driver for CUDA " + d.CUDA.String()
}
