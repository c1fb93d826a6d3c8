package patch

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"archc/archdb"
	"archc/archdb/list"
	"archc/archdb/policy"
	"archc/compiler/fatbin"
	"archc/compiler/verify"
)

// Slim plans to drop the images that no target might load, and if asked to, to compress the others.
func Slim(ctx context.Context, in Input, targets []archdb.Target, fallback policy.Fallback, compress bool) (*Plan, error) {
	p := newPlan(Slimming, in, targets)
	if p.Refusals != nil {
		return p, nil
	}
	var whole atomic.Int64
	err := inParallel(ctx, p.containers, func(i int) error {
		c := &p.containers[i]
		defer c.was.Forget()
		if kept := needed(c.was.Images, p.Targets, fallback); len(kept) < len(c.entries) {
			staysWhole, err := p.staysWhole(c.was)
			if err != nil {
				return err
			}
			if !staysWhole {
				c.entries = list.Filter(c.entries, func(e *entry) bool { return slices.Contains(kept, e.image) })
			} else if c.was.HoldsCode() {
				whole.Add(1)
			}
		}
		if compress {
			c.compress(p.Targets)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	p.Whole = int(whole.Load())
	couldShrink := func(c *fatbin.Container) bool {
		n := len(needed(c.Images, p.Targets, fallback))
		return c.Embedded && 0 < n && n < len(c.Images)
	}
	if n := len(list.Filter(in.File.Containers, couldShrink)); n > 0 {
		p.note(embedded(n))
	}
	return p, p.openEditor()
}

// staysWhole reports whether a container falls short on some target. Its other images are then the evidence for that verdict,
// and what a repair would start from.
func (p *Plan) staysWhole(c *fatbin.Container) (bool, error) {
	for _, t := range p.Targets {
		img, verdict, reason := verify.Load(p.File, c, t)
		switch {
		case reason == verify.Unreadable:
			_, err := img.Contents()
			return true, err
		case reason == verify.EmptyImage && !c.HoldsCode():
		case verdict != verify.Native && verdict != verify.JIT:
			return true, nil
		case !p.library().Shipped && c.IsHollowIn(img): // a known library's makers chose theirs, so they weigh on no verdict
			return true, nil
		default:
			if lacks, err := p.File.LacksKernel(c, img); lacks || err != nil {
				return true, err
			}
		}
	}
	return false, nil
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
