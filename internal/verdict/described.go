package verdict

import (
	"math"

	"archc/archdb"
	"archc/internal/fatbin"
)

// Description is what is said of code whose bytes are not at hand.
type Description struct {
	Codes   []archdb.Code // with none, all that is known is that no image fits
	Toolkit archdb.CUDA   // zero if it is not known
	IsZstd  bool
}

// Judge gives the verdicts that a library with such code would get.
func (d Description) Judge(targets []archdb.Target) Result {
	c := &fatbin.Container{}
	for _, code := range d.Codes {
		img := &fatbin.Image{Code: code, RawSize: math.MaxInt32} // too large to be empty, so it is never opened
		if code.Kind == archdb.PTX {
			img.ISA = d.Toolkit.Info().ISA
		}
		if d.IsZstd {
			img.Compression = fatbin.Zstd
		}
		c.Images = append(c.Images, img)
	}
	j, r := judge{file: &fatbin.File{Linked: true}, described: &d}, Result{advisor: advisor{toolkit: d.Toolkit}}
	if d.Toolkit != 0 {
		r.Toolkits = []archdb.CUDA{d.Toolkit}
	}
	for _, t := range targets {
		o, _ := j.on(t).byImages(c)
		if d.Codes == nil {
			o.message = "by the error, it has no image that runs on " + t.Arch.Plain().String()
		}
		if d.Codes == nil && len(targets) > 1 {
			o.message = "by the error, it has no image for at least one of these GPUs"
		}
		r.columns = append(r.columns, column{target: t, whole: wholeFinding(j.file, t), parts: []part{{outcome: o, holds: d.Codes}}})
	}
	r.sumUp()
	return r
}

// toolkitOf returns the version that built an image. Where the driver takes the SASS of every toolkit, it is not worth
// unpacking one to learn that.
func (j judge) toolkitOf(c *fatbin.Container, img *fatbin.Image) archdb.CUDA {
	if j.described != nil {
		return j.described.Toolkit
	}
	return c.ToolkitOf(img, j.Deep || j.target.Assumed().Meets(archdb.NeedOfToolkit(archdb.NewestToolkit())) != archdb.Yes)
}
