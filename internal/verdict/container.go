package verdict

import (
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/text"
)

// mostImagesNamed bounds the list of what a container holds.
const mostImagesNamed = 16

// best returns the image of a kind that the driver prefers on a target, or nil.
func best(c *fatbin.Container, kind archdb.Kind, t archdb.Target) *fatbin.Image {
	var chosen *fatbin.Image
	for _, img := range c.Images {
		isBetter := chosen == nil || prefers(img.Code, chosen.Code)
		if img.Kind == kind && isBetter && t.Takes(img.Code) == archdb.Yes {
			chosen = img
		}
	}
	return chosen
}

// Load judges one container of a file by itself. It also returns the image that the driver takes, or would take if it
// were newer.
func Load(f *fatbin.File, c *fatbin.Container, t archdb.Target) (*fatbin.Image, Verdict, Reason) {
	o, img := newJudge(f, Options{}).on(t).byImages(c)
	return img, o.verdict, o.reason
}

// byImages judges a container as the driver does: SASS if any fits, else PTX. It also returns the image that it takes.
func (j judge) byImages(c *fatbin.Container) (outcome, *fatbin.Image) {
	t := j.target
	if img := best(c, archdb.SASS, t); img != nil {
		return j.load(c, img), img
	}
	var o outcome
	ptx := best(c, archdb.PTX, t)
	if ptx != nil {
		o = j.load(c, ptx)
	}
	awaitsLink := !j.file.Linked && slices.ContainsFunc(c.Images, func(img *fatbin.Image) bool {
		return linksInto(img, t)
	})
	if o.runs() && !awaitsLink {
		return o, ptx
	}
	holds := text.Few(list.Map(c.Images, (*fatbin.Image).Name), mostImagesNamed)
	if awaitsLink && o.reason != OldDriver {
		if o.verdict != JIT {
			o.verdict = Unknown
		}
		wording := saying("its SASS is made when it is device-linked; it holds %s", holds)
		return o.turn(o.verdict, AwaitsLink, wording), ptx
	}
	codes := list.Map(c.Images, func(img *fatbin.Image) archdb.Code { return img.Code })
	return whyNothingLoads(t, codes, holds, o), ptx
}

func linksInto(img *fatbin.Image, t archdb.Target) bool {
	return img.Kind == archdb.LTO && img.LinksInto(t.Arch)
}

// load judges the image that the driver takes.
func (j judge) load(c *fatbin.Container, img *fatbin.Image) outcome {
	isEmpty, err := isEmpty(c, img) // first, as it also finds the image's toolkit
	switch o := j.byDriver(c, img); {
	case !o.runs():
		return o
	case err != nil:
		return o.turn(Unknown, Unreadable, saying("%v", err))
	case isEmpty:
		return o.turn(Fail, EmptyImage, saying("the driver takes its %s image, which has no kernels", img.Code))
	default:
		return o
	}
}

// byDriver judges whether the target's driver is new enough for an image.
func (j judge) byDriver(c *fatbin.Container, img *fatbin.Image) outcome {
	return demands{
		code: img.Code, isa: img.ISA, isZstd: img.Compression == fatbin.Zstd,
		toolkit: c.ToolkitOf(img), runtime: j.runtime,
	}.on(j.target)
}

// isEmpty opens an image, and reports whether it lacks all that the container's other images have.
func isEmpty(c *fatbin.Container, img *fatbin.Image) (bool, error) {
	contents, err := img.Contents()
	switch {
	case err != nil:
		return false, err
	case contents.Empty():
		return true, nil
	}
	return len(contents.Kernels) == 0 && !contents.LeavesOut() && len(c.Kernels()) > 0, nil
}
