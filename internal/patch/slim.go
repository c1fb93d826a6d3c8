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
// others.
func Slim(ctx context.Context, in Input, targets []archdb.Target, fallback policy.Fallback, compress bool) (*Plan, error) {
	p := newPlan(Slimming, in, targets)
	if p.Refusals != nil {
		return p, nil
	}
	evidence := verdict.NewEvidence(in.File, p.Targets, in.library(), in.IsPublished)
	// A file with nothing for the targets was most likely named with the wrong ones, and would be of no use afterwards.
	isLeftWhole := !in.IsExcused && !hasCodeFor(in.File, p.Targets)
	err := inParallel(ctx, p.containers, func(i int) (err error) {
		c := &p.containers[i]
		defer c.was.Forget()
		loaded, kept := needed(c.was.Images, p.Targets, fallback), c.was.Images
		if len(loaded) < len(kept) && !isLeftWhole {
			if kept, err = evidence.Keep(c.was, loaded); err != nil {
				return err
			}
		}
		c.entries = list.Filter(c.entries, func(e *entry) bool { return slices.Contains(kept, e.image) })
		if c.holdsCode = c.was.HoldsCode(); c.holdsCode {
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
	couldShrink := func(c *fatbin.Container) bool {
		n := len(needed(c.Images, p.Targets, fallback))
		return c.Embedded && 0 < n && n < len(c.Images)
	}
	if n := len(list.Filter(in.File.Containers, couldShrink)); n > 0 {
		p.note(embedded(n))
	}
	return p, p.openEditor()
}

// hasCodeFor reports whether any of the targets might load any of a file's code.
func hasCodeFor(f *fatbin.File, targets []archdb.Target) bool {
	return slices.ContainsFunc(f.Containers, func(c *fatbin.Container) bool {
		return needed(c.Images, targets, policy.Fallback{Mode: policy.None}) != nil && c.HoldsCode()
	})
}

// Spared counts what a slim keeps though no target loads it: whole containers, and single images of the others.
func (p *Plan) Spared() (containers, images int) {
	for _, c := range p.containers {
		if c.spare > 0 && len(c.entries) == len(c.was.Images) {
			containers++
		} else {
			images += c.spare
		}
	}
	return containers, images
}

// cuts lists, once each, the ways in which containers with code lose images. It is never nil.
func (p *Plan) cuts() []fatbin.Cut {
	cuts := []fatbin.Cut{}
	for _, c := range p.containers {
		cut := fatbin.Cut{Had: archdb.SortedCodes(c.was.Codes())}
		for _, e := range list.Filter(c.entries, func(e *entry) bool { return e.code().Kind != "" }) {
			cut.Kept = archdb.SortedCodes(append(cut.Kept, e.code()))
		}
		isKnown := slices.ContainsFunc(cuts, func(other fatbin.Cut) bool {
			return slices.Equal(other.Had, cut.Had) && slices.Equal(other.Kept, cut.Kept)
		})
		if c.holdsCode && len(cut.Kept) < len(cut.Had) && !isKnown {
			cuts = append(cuts, cut)
		}
	}
	return cuts
}

// needed returns the images that some target might load, the fallback, and those of a kind that archc does not know.
func needed(images []*fatbin.Image, targets []archdb.Target, fallback policy.Fallback) []*fatbin.Image {
	var kept []*fatbin.Image
	for _, t := range targets {
		// All the SASS that fits stays, as a host may count on its own list of architectures to say which one is loaded.
		sass := fitting(images, archdb.SASS, t)
		kept = append(kept, sass...)
		if !slices.ContainsFunc(sass, func(img *fatbin.Image) bool { return t.Takes(img.Code) == archdb.Yes }) {
			kept = append(kept, newestPTX(images, t)...)
		}
	}
	for _, t := range fallbackGPUs(fallback, targets) {
		kept = append(kept, newestPTX(images, t)...)
	}
	return list.Filter(images, func(img *fatbin.Image) bool {
		links := func(t archdb.Target) bool { return img.Kind == archdb.LTO && img.LinksInto(t.Arch) }
		return slices.Contains(kept, img) || img.Kind == "" || slices.ContainsFunc(targets, links)
	})
}

func fitting(images []*fatbin.Image, kind archdb.Kind, t archdb.Target) []*fatbin.Image {
	return list.Filter(images, func(img *fatbin.Image) bool { return img.Kind == kind && t.Takes(img.Code) != archdb.No })
}

// newestPTX returns the PTX that fits a GPU, but for what any driver would pass over: that of an older architecture than
// another which surely fits, and is in no newer a version of the language.
func newestPTX(images []*fatbin.Image, t archdb.Target) []*fatbin.Image {
	all := fitting(images, archdb.PTX, t)
	return list.Filter(all, func(img *fatbin.Image) bool {
		return !slices.ContainsFunc(all, func(other *fatbin.Image) bool {
			return t.Takes(other.Code) == archdb.Yes && other.Chip() > img.Chip() && other.ISA <= img.ISA
		})
	})
}

// fallbackGPUs are those whose PTX the policy keeps: one that is yet to come, and any that it names.
func fallbackGPUs(fallback policy.Fallback, targets []archdb.Target) []archdb.Target {
	const beyondEveryGPU = archdb.Capability(999)
	gpus := []archdb.Target{beyondEveryGPU.Plain().Target()}
	switch fallback.Mode {
	case policy.None:
		return nil
	case policy.Lowest:
		return append(gpus, slices.MinFunc(targets, func(a, b archdb.Target) int { return cmp.Compare(a.Arch.Chip(), b.Arch.Chip()) }))
	}
	for _, arch := range fallback.List {
		gpus = append(gpus, arch.Target())
	}
	return gpus
}

// compress packs what is not packed, and turns LZ4 into zstd where that may be used.
func (c *container) compress(targets []archdb.Target) {
	with := packingFor(targets, c.was.Toolkit())
	for _, e := range c.entries {
		isKnown := e.image.Kind == archdb.SASS || e.image.Kind == archdb.PTX
		if isKnown && (e.packing == "" || e.packing == fatbin.LZ4 && with == fatbin.Zstd) {
			e.repack(with)
		}
	}
}

// packingFor takes zstd only if every target surely has a driver that reads it: by its name, or because the GPU or the code's
// toolkit needs one as new.
func packingFor(targets []archdb.Target, toolkit archdb.CUDA) fatbin.Compression {
	readsZstd := func(t archdb.Target) bool {
		if t.Driver.Name != "" {
			return !t.LacksZstd()
		}
		return !t.LacksZstd() && archdb.NeedOfGPU(t.Arch.Capability).And(archdb.NeedOfToolkit(toolkit)).CUDA >= archdb.NeedOfZstd().CUDA
	}
	if list.Every(targets, readsZstd) {
		return fatbin.Zstd
	}
	return fatbin.LZ4
}
