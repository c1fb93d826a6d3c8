package archdb

import (
	"fmt"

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
	case c.Suffix == Specific, image > gpu:
		return No
	case c.Kind == PTX && c.IsPlain():
		return Yes
	case image.Major() != gpu.Major():
		return No
	case c.Kind == SASS && image.isTegra():
		return No // a Jetson's SASS is for its own chip only
	case c.Kind == SASS && gpu.isTegra() && !jetsonsTakeDesktopSASS(t.Driver.CUDA):
		return No
	case c.Kind == SASS && gpu.isTegra():
		return Yes
	case !gpu.Known(), !image.Known():
		return Unsure // either may be a Jetson's chip, or of another family
	}
	return Yes
}

// LinksInto reports whether a device link for an architecture can take its code from a relocatable image.
// LTO counts only in a link with -dlto.
func (c Code) LinksInto(a Arch) bool { return CUDA(0).Links(c, a) }

// Links is Code.LinksInto for one toolkit's nvlink, which may take more than every toolkit's does.
func (v CUDA) Links(c Code, a Arch) bool {
	switch {
	case c.Arch == a:
		return true
	case c.Suffix == Specific, c.Capability > a.Capability:
		return false
	case c.Kind == LTO:
		c.Kind = PTX
	}
	return Target{Arch: a, Driver: Driver{CUDA: v}}.Takes(c) == Yes
}

// LastDriver is the newest CUDA version whose driver supports the target, or zero if the newest does. A target that is
// named by its architecture says nothing of drivers.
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
func (t Target) Mismatch() (cause, advice string) {
	d, last := t.Driver, t.LastDriver()
	switch need := NeedOfGPU(t.Arch.Capability); {
	case d.Meets(need) == No:
		return fmt.Sprintf("%s is older than %s", d, t.Name), "use " + t.Describe(need) + " or newer"
	case last != 0 && d.CUDA > last:
		return fmt.Sprintf("%s no longer supports %s", d, t.Name), "use " + t.Describe(Need{CUDA: last}) + " or older"
	case d.jetPack != nil && !d.jetPack.supports(t):
		return fmt.Sprintf("%s does not support %s", d.Name, t.Name),
			"name the driver that the machine has; `archc gpus native` shows it there"
	}
	return "", ""
}

// Describe names a needed driver in the target's terms: a Jetson's driver comes with its JetPack.
func (t Target) Describe(n Need) string {
	jetPack, hasJetPack := list.Find(db().JetPacks, func(j JetPack) bool { return j.CUDA >= n.CUDA && j.supports(t) })
	switch {
	case hasJetPack:
		return fmt.Sprintf("JetPack %s (CUDA %s)", jetPack.Versions[0], jetPack.CUDA)
	case !t.Arch.isTegra() && n.CUDA.Known():
		return fmt.Sprintf("driver %s (CUDA %s)", n.Driver(), n.CUDA)
	}
	return Driver{CUDA: n.CUDA}.String()
}
