package patch

import (
	"cmp"
	"context"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/verdict"
)

// Slim plans to drop the images that no target might load and no verdict rests on, and if asked to, to compress the
// others. fallback says which PTX stays for newer GPUs.
func Slim(
	ctx context.Context, in Input, targets []archdb.Target, fallback policy.Fallback, compress bool,
) (*Plan, error) {
	p, err := newPlan(Slimming, in, targets)
	if err != nil {
		return nil, err
	}
	forPTX := fallbackGPUs(fallback, p.Targets)
	evidence := verdict.NewEvidence(in.File, p.Targets, in.library(), in.IsPublished)
	// A file with nothing for the targets was most likely named with the wrong ones, and would be of no use afterwards.
	isLeftWhole := !in.IsExcused && !hasCodeFor(in.File, p.Targets)
	err = p.inParallel(ctx, func(_ int, c *container) (err error) {
		defer c.Forget()
		loaded, kept := needed(c.Images, p.Targets, forPTX), c.Images
		if len(loaded) < len(kept) && !isLeftWhole {
			if kept, err = evidence.Keep(c.Container, loaded); err != nil {
				return err
			}
		}
		c.entries = list.Filter(c.entries, func(e *entry) bool { return slices.Contains(kept, e.image) })
		if c.hadCode = c.HoldsCode(); c.hadCode {
			c.spare = len(kept) - len(loaded)
		}
		if compress {
			c.compress(p.Targets)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	p.refuseEmbedded(func(c *fatbin.Container) bool {
		n := len(needed(c.Images, p.Targets, forPTX))
		return 0 < n && n < len(c.Images)
	})
	return p, p.openEditor()
}

// UnneededSize returns the bytes of a file's images that no target might load, but for the fallback's PTX.
func UnneededSize(f *fatbin.File, targets []archdb.Target, fallback policy.Fallback) (size int64) {
	for _, c := range list.Filter(f.Containers, (*fatbin.Container).HoldsCode) {
		kept := needed(c.Images, targets, fallbackGPUs(fallback, targets))
		for _, img := range c.Images {
			if !slices.Contains(kept, img) {
				size += img.Size
			}
		}
	}
	return size
}

// hasCodeFor reports whether any of the targets might load any of a file's code.
func hasCodeFor(f *fatbin.File, targets []archdb.Target) bool {
	return slices.ContainsFunc(f.Containers, func(c *fatbin.Container) bool {
		return len(needed(c.Images, targets, nil)) > 0 && c.HoldsCode()
	})
}

// cuts lists, once each, the ways in which containers with code lose images. It is never nil, which a reader of the new
// file would take for a slim that did not note its cuts.
func (p *Plan) cuts() []fatbin.Cut {
	cuts := []fatbin.Cut{}
	for _, c := range p.containers {
		ofKnownKind := list.Filter(c.entries, func(e *entry) bool { return e.code.Kind != "" })
		cut := fatbin.Cut{Had: archdb.SortedCodes(c.Codes()), Kept: codesOf(ofKnownKind)}
		isListed := slices.ContainsFunc(cuts, func(other fatbin.Cut) bool {
			return slices.Equal(other.Had, cut.Had) && slices.Equal(other.Kept, cut.Kept)
		})
		if c.hadCode && len(cut.Kept) < len(cut.Had) && !isListed {
			cuts = append(cuts, cut)
		}
	}
	return cuts
}

// needed returns the images that some target might load or link, the PTX for some more GPUs, and the images of a kind
// that archc does not know.
//
// The host code may count on its own list of architectures to say which SASS is loaded, so all the SASS that fits
// stays.
func needed(images []*fatbin.Image, targets, forPTX []archdb.Target) []*fatbin.Image {
	var kept []*fatbin.Image
	for _, t := range targets {
		sass := fitting(images, archdb.SASS, t)
		kept = append(kept, sass...)
		if !slices.ContainsFunc(sass, func(img *fatbin.Image) bool { return t.Takes(img.Code) == archdb.Yes }) {
			kept = append(kept, newestPTX(images, t)...)
		}
	}
	for _, t := range forPTX {
		kept = append(kept, newestPTX(images, t)...)
	}
	return list.Filter(images, func(img *fatbin.Image) bool {
		links := func(t archdb.Target) bool { return img.Kind == archdb.LTO && img.LinksInto(t.Arch) }
		return slices.Contains(kept, img) || img.Kind == "" || slices.ContainsFunc(targets, links)
	})
}

// fitting returns the images of a kind that a target takes, or might.
func fitting(images []*fatbin.Image, kind archdb.Kind, t archdb.Target) []*fatbin.Image {
	return list.Filter(images, func(img *fatbin.Image) bool {
		return img.Kind == kind && t.Takes(img.Code) != archdb.No
	})
}

// newestPTX returns the PTX that fits a GPU, but for what any driver would pass over. A driver passes over an image if
// another surely fits, is for a newer architecture, and is in no newer a version of the language.
func newestPTX(images []*fatbin.Image, t archdb.Target) []*fatbin.Image {
	all := fitting(images, archdb.PTX, t)
	return list.Filter(all, func(img *fatbin.Image) bool {
		return !slices.ContainsFunc(all, func(other *fatbin.Image) bool {
			return t.Takes(other.Code) == archdb.Yes && other.Chip() > img.Chip() && other.ISA <= img.ISA
		})
	})
}

// fallbackGPUs returns the GPUs whose PTX the policy keeps: one that is yet to come, and any that it names.
func fallbackGPUs(fallback policy.Fallback, targets []archdb.Target) []archdb.Target {
	const beyondEveryGPU = archdb.Capability(999)
	future := beyondEveryGPU.Plain().Target()
	switch fallback.Mode {
	case policy.None:
		return nil
	case policy.Lowest:
		byChip := func(a, b archdb.Target) int { return cmp.Compare(a.Arch.Chip(), b.Arch.Chip()) }
		return []archdb.Target{future, slices.MinFunc(targets, byChip)}
	}
	return append(list.Map(fallback.List, archdb.Arch.Target), future)
}

// compress packs what is not packed, and turns LZ4 into zstd where that may be used.
func (c *container) compress(targets []archdb.Target) {
	with := packingFor(targets, c.Toolkit())
	for _, e := range c.entries {
		switch {
		case e.code.Kind != archdb.SASS && e.code.Kind != archdb.PTX:
		case e.packing == "", e.packing == fatbin.LZ4 && with == fatbin.Zstd:
			e.repack(with)
		}
	}
}

// packingFor takes zstd only if every target surely has a driver that reads it: by the driver's name, or because the
// GPU or the code's toolkit needs one as new.
func packingFor(targets []archdb.Target, toolkit archdb.CUDA) fatbin.Compression {
	for _, t := range targets {
		oldest := archdb.NeedOfGPU(t.Arch.Capability).And(archdb.NeedOfToolkit(toolkit))
		mayBeTooOld := t.Driver.Name == "" && oldest.CUDA < archdb.NeedOfZstd().CUDA
		if t.LacksZstd() || mayBeTooOld {
			return fatbin.LZ4
		}
	}
	return fatbin.Zstd
}
