package archdb

import (
	"fmt"
	"slices"

	"archc/internal/list"
)

// Fit is an answer that the facts may not settle. A better answer compares greater.
type Fit int

// The answers.
const (
	No Fit = iota
	Unsure
	Yes
)

func fit(ok bool) Fit {
	if ok {
		return Yes
	}
	return No
}

// Takes reports whether the target's GPU can use an image, leaving aside the driver's age.
func (t Target) Takes(c Code) Fit {
	gpu, image := t.Arch.Chip(), c.Chip()
	switch {
	case c.Kind == LTO:
		return No
	case c.Kind == SASS && image == gpu && c.Capability < t.Arch.Capability:
		return Unsure // SASS under a chip's old name, on a driver that uses the new one
	case image == gpu:
		return Yes
	case c.Suffix == Specific || image > gpu:
		return No
	case c.Kind == PTX && c.IsPlain():
		return Yes
	case image.Major() != gpu.Major():
		return No
	case c.Kind == SASS && (image.Info().Tegra || gpu.Info().Tegra):
		return fit(!image.Info().Tegra && jetsonsTakeDesktopSASS(t.Driver.CUDA))
	case !gpu.Known() || !image.Known():
		return Unsure // either may be a Jetson's chip, or of another family
	}
	return Yes
}

// LinksInto reports whether a device link for an architecture can take its code from a relocatable image.
// LTO counts only in a link with -dlto.
func (c Code) LinksInto(a Arch) bool { return CUDA(0).Links(c, a) }

// Links is Code.LinksInto for one toolkit's nvlink, which may take more than all of them do.
func (v CUDA) Links(c Code, a Arch) bool {
	if c.Suffix == Specific {
		return c.Arch == a
	}
	if c.Kind == LTO {
		c.Kind = PTX
	}
	return c.Arch == a || c.Capability <= a.Capability && Target{Arch: a, Driver: Driver{CUDA: v}}.Takes(c) == Yes
}

// LastDriver is the newest CUDA version whose driver supports the target, or zero if the newest does. A
// number says nothing of drivers.
func (t Target) LastDriver() CUDA {
	if !t.Product {
		return 0
	}
	return t.Arch.Info().LastDriver
}

// Assumed is the driver that the target is judged with: the one it names, else the newest possible.
func (t Target) Assumed() Driver {
	if t.Driver.Name != "" {
		return t.Driver
	}
	return Driver{CUDA: t.LastDriver()}
}

// LacksZstd reports whether the target's driver is too old to unpack images that are compressed with zstd.
func (t Target) LacksZstd() bool { return t.Assumed().Meets(NeedOfZstd()) == No }

// Mismatch says why the target's GPU cannot run with the driver that it names, and what to do; both are
// empty if it can.
func (t Target) Mismatch() (cause, fix string) {
	d, last := t.Driver, t.LastDriver()
	switch need := NeedOfGPU(t.Arch.Capability); {
	case d.Meets(need) == No:
		return fmt.Sprintf("%s is older than %s", d, t.Name), "use " + t.Describe(need) + " or newer"
	case last != 0 && d.CUDA > last:
		return fmt.Sprintf("%s no longer supports %s", d, t.Name), "use " + t.Describe(Need{CUDA: last}) + " or older"
	case d.jetPack != nil && !slices.Contains(d.jetPack.Chips, t.Arch.Chip()):
		return fmt.Sprintf("%s does not support %s", d.Name, t.Name), "name the driver that the machine has; `archc gpus native` shows it there"
	}
	return "", ""
}

// Describe names a needed driver in the target's terms: a Jetson's driver comes with its JetPack.
func (t Target) Describe(n Need) string {
	if t.Arch.Info().Tegra {
		if j, ok := list.Find(db().JetPacks, func(j JetPack) bool { return j.CUDA >= n.CUDA && slices.Contains(j.Chips, t.Arch.Chip()) }); ok {
			return fmt.Sprintf("JetPack %s (CUDA %s)", j.Versions[0], j.CUDA)
		}
	} else if n.CUDA.Known() {
		return fmt.Sprintf("driver %s (CUDA %s)", n.Driver(), n.CUDA)
	}
	return Driver{CUDA: n.CUDA}.String()
}

// servedBy reports whether a toolkit makes SASS that the target runs.
func (t Target) servedBy(k Toolkit) bool {
	builds := func(c Capability) bool {
		own := Arch{c, t.Arch.Suffix}
		return k.CUDA.Builds(own) == Yes && t.Takes(own.As(SASS)) == Yes
	}
	return !k.DriverOnly && slices.ContainsFunc(t.Arch.Names(), builds) && t.Assumed().Meets(NeedOfToolkit(k.CUDA)) == Yes
}

// Toolkits describes the toolkits that make SASS which the target runs, as "CUDA 10.0 to 11.8". It is empty
// if the database knows of none.
func (t Target) Toolkits() string { return describeToolkits(t.servedBy) }

// BuiltBy describes the toolkits whose nvcc knows the architecture by this very name. It is empty if the database
// knows of none.
func (a Arch) BuiltBy() string {
	return describeToolkits(func(k Toolkit) bool { return !k.DriverOnly && k.CUDA.Builds(a) == Yes })
}

func describeToolkits(serves func(Toolkit) bool) string {
	var usable []CUDA
	all := db().Toolkits
	for _, k := range all {
		if serves(k) {
			usable = append(usable, k.CUDA)
		}
	}
	switch {
	case len(usable) == 0:
		return ""
	case usable[len(usable)-1] == all[len(all)-1].CUDA:
		return fmt.Sprintf("CUDA %s or newer", usable[0])
	case len(usable) == 1:
		return "CUDA " + usable[0].String()
	}
	return fmt.Sprintf("CUDA %s to %s", usable[0], usable[len(usable)-1])
}
