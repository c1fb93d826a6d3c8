package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/text"
)

// outcome is what becomes of one container on a target: Native, JIT, Unknown or Fail.
type outcome struct {
	verdict Verdict
	reason  Reason
	message string
	need    archdb.Need
}

func (o outcome) runs() bool { return o.verdict == Native || o.verdict == JIT }

// best returns the image of a kind that the driver prefers: the newest that fits, and the most specific.
func best(c *fatbin.Container, kind archdb.Kind, t archdb.Target) *fatbin.Image {
	var chosen *fatbin.Image
	rank := map[archdb.Suffix]int{archdb.Family: 1, archdb.Specific: 2}
	for _, img := range c.Images {
		if img.Kind == kind && t.Takes(img.Code) == archdb.Yes &&
			(chosen == nil || cmp.Or(cmp.Compare(img.Chip(), chosen.Chip()), cmp.Compare(rank[img.Suffix], rank[chosen.Suffix])) > 0) {
			chosen = img
		}
	}
	return chosen
}

// byImages judges a container as the driver does: SASS if any fits, else PTX. It also returns the image that runs.
func (j judge) byImages(c *fatbin.Container) (outcome, *fatbin.Image) {
	t := j.target
	if img := best(c, archdb.SASS, t); img != nil {
		return j.load(c, img), img
	}
	has := func(match func(*fatbin.Image) bool) bool { return slices.ContainsFunc(c.Images, match) }
	linkable := !j.file.Linked && has(func(img *fatbin.Image) bool { return img.Kind == archdb.LTO && img.LinksInto(t.Arch) })
	var o outcome
	ptx := best(c, archdb.PTX, t)
	if ptx != nil {
		if o = j.load(c, ptx); o.runs() && !linkable {
			return o, ptx
		}
	}
	holds := "it holds " + text.Few(list.Map(c.Images, (*fatbin.Image).Name), 16)
	if ptx == nil {
		o = outcome{verdict: Fail, reason: NoImage, message: fmt.Sprintf("no image runs on %s; %s", t.Arch.Plain(), holds)}
	}
	switch {
	case linkable && o.reason != OldDriver:
		if o.verdict != JIT {
			o.verdict = Unknown
		}
		o.reason, o.message = AwaitsLink, "its SASS is made when it is device-linked; "+holds
	case o.reason == OldDriver:
	case has(func(img *fatbin.Image) bool { return img.Kind == "" || t.Takes(img.Code) == archdb.Unsure }):
		o = outcome{verdict: Unknown, reason: Unsettled, message: fmt.Sprintf("archc does not know whether any of its images runs on %s; %s", t.Arch.Plain(), holds)}
	case o.reason != NoImage:
	case isSpecialised(c.Codes()):
		o.reason, o.message = Specialised, "it is built only for other GPUs' special features; "+holds
	case t.Arch.Info().Tegra && has(func(img *fatbin.Image) bool { return img.Major() == t.Arch.Major() }):
		o.message += ", and a Jetson runs only its own chip's SASS"
	}
	return o, ptx
}

// Load judges one container of a file by itself. It also returns the image that the driver takes, or would if it were newer.
func Load(f *fatbin.File, c *fatbin.Container, t archdb.Target) (*fatbin.Image, Verdict, Reason) {
	o, img := judge{file: f, runtime: runtimeOf(f), target: t}.byImages(c)
	return img, o.verdict, o.reason
}

// isSpecialised reports whether all the images are "a" or "f" ones, but for the plain PTX that nvcc adds to those.
func isSpecialised(codes []archdb.Code) bool {
	return len(codes) > 0 && list.Every(codes, func(c archdb.Code) bool {
		hasSpecial := func(d archdb.Code) bool { return d.Capability == c.Capability && !d.IsPlain() }
		return !c.IsPlain() || c.Kind != archdb.SASS && slices.ContainsFunc(codes, hasSpecial)
	})
}

// load judges the image that the driver takes.
func (j judge) load(c *fatbin.Container, img *fatbin.Image) outcome {
	o := j.byDriver(c, img)
	if !o.runs() {
		return o
	}
	switch empty, err := j.isEmpty(c, img); {
	case err != nil:
		o.verdict, o.reason, o.message = Unknown, Unreadable, err.Error()
	case empty:
		o.verdict, o.reason, o.message = Fail, EmptyImage, fmt.Sprintf("the driver takes its %s image, which has no kernels", img.Code)
	}
	return o
}

// byDriver judges whether the target's driver is new enough for an image.
func (j judge) byDriver(c *fatbin.Container, img *fatbin.Image) outcome {
	t, driver := j.target, j.target.Assumed()
	toolkit := j.toolkitOf(c, img)
	o := outcome{verdict: Native}
	demands := []demand{
		{archdb.NeedOfToolkit(toolkit), OldDriver, "code from CUDA " + toolkit.String()},
		{archdb.NeedOfToolkit(j.runtime), OldDriver, "the CUDA runtime that it links"},
	}
	if img.Kind == archdb.PTX {
		o.verdict, o.reason = JIT, PTXOnly
		o.message = fmt.Sprintf("it has no SASS for %s, so the driver must compile %s at load", t.Arch.Plain(), img.Code)
		demands = append(demands, demand{archdb.NeedOfPTX(img.ISA), PTXTooNew, fmt.Sprintf("it has no SASS for %s, and its PTX %s", t.Arch.Plain(), img.ISA)})
	}
	if img.Compression == fatbin.Zstd {
		demands = append(demands, demand{archdb.NeedOfZstd(), NeedsZstd, "its " + img.Name() + " is compressed with zstd, which"})
	}
	o = meet(o, t, demands...)
	if o.runs() && toolkit == 0 && driver.CUDA != 0 {
		o.verdict, o.reason, o.message = Unknown, Unsettled, "its bytes do not say which toolkit built it, so "+driver.String()+" may be too old"
	}
	return o
}

type demand struct {
	need   archdb.Need
	reason Reason
	what   string
}

// meet returns an outcome with the need of all the demands, and turned by the first that the target's driver fails.
func meet(o outcome, t archdb.Target, demands ...demand) outcome {
	for _, d := range demands {
		o.need = o.need.And(d.need)
	}
	driver := t.Assumed()
	d, fails := list.Find(demands, func(d demand) bool { return driver.Meets(d.need) != archdb.Yes })
	if !fails {
		return o
	}
	o.verdict, o.reason = Fail, d.reason
	if driver.Meets(d.need) == archdb.Unsure {
		o.verdict = Unknown
	}
	o.message = fmt.Sprintf("%s needs %s, and %s has %s", d.what, t.Describe(d.need), t.Name, driver)
	if t.Driver.Name == "" {
		o.message += " at best"
	}
	return o
}

// isEmpty reports whether an image lacks what the container's other images have.
func (j judge) isEmpty(c *fatbin.Container, img *fatbin.Image) (bool, error) {
	if img.Large() && !j.Deep {
		return false, nil
	}
	contents, err := img.Contents()
	if err != nil {
		return false, err
	}
	return contents.Empty() || len(contents.Kernels) == 0 && !contents.LeavesOut() && len(c.Kernels()) > 0, nil
}

// Unneeded lists the images that no target would load, but for the newest plain PTX, the fallback.
func Unneeded(c *fatbin.Container, targets []archdb.Target) []*fatbin.Image {
	const beyondEveryGPU = archdb.Capability(999)
	needed := []*fatbin.Image{best(c, archdb.PTX, beyondEveryGPU.Plain().Target())}
	for _, t := range targets {
		needed = append(needed, cmp.Or(best(c, archdb.SASS, t), best(c, archdb.PTX, t)))
	}
	return list.Filter(c.Images, func(img *fatbin.Image) bool {
		linkable := func(t archdb.Target) bool { return img.Kind == archdb.LTO && img.LinksInto(t.Arch) }
		return !slices.Contains(needed, img) && img.Kind != "" && !slices.ContainsFunc(targets, linkable)
	})
}
