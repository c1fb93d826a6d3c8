package main

import (
	"cmp"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
)

// ops is a build of the sample project's three ops, with the program that checks their results.
type ops struct {
	folder, rule string
	throughArchc bool
}

var allOps = []ops{
	{folder: "ops/plain", rule: "the three ops, built for sm_86"},
	{folder: "ops/archc", rule: "the three ops, through archc", throughArchc: true},
}

func (o ops) library() string { return o.folder + "/libvisionops.so" }
func (o ops) program() string { return o.folder + "/visionops_check" }

// probe is one way to build the kit's kernel.
type probe struct {
	name    string
	rule    string      // what it tries; empty for a single image, whose rule depends on the GPU
	image   archdb.Code // the single image
	toolkit toolkit     // the usual one, unless another is named
	flags   []string    // for nvcc
	edits   [][]string  // the arguments of archc for each edit that follows
}

// file is where a probe lies in the kit.
func (p probe) file() string { return "probes/" + p.name + ".so" }

func gencode(arch archdb.Arch, kind archdb.Kind) string {
	return fmt.Sprintf("-gencode=arch=%s,code=%s", arch.As(archdb.PTX), arch.As(kind))
}

func sassFlags(archs []archdb.Arch) []string {
	return list.Map(archs, func(a archdb.Arch) string { return gencode(a, archdb.SASS) })
}

// allProbes lists the probes for every GPU.
func allProbes() []probe {
	archs := usual.architectures()
	firstSASS := gencode(archs[0], archdb.SASS)
	firstPTX := gencode(archs[0], archdb.PTX)
	// allSASS ends in the first architecture: nvcc takes the host side from the last, which has to be the whole one.
	allSASS := func(more ...string) []string {
		return slices.Concat(sassFlags(archs[1:]), []string{firstSASS}, more)
	}
	zstd := allSASS("-Xfatbin=-compress-all", "-compress-mode=size")
	unlinked := []string{firstSASS, firstPTX, "-rdc=true"}
	newPTX := gencode(newest.architectures()[0], archdb.PTX)

	targets := "--target=" + text.List(archs)
	repair := []string{"repair", targets}
	repack := []string{"repair", "--target=" + archs[0].String() + "@535"}
	slim := []string{"slim", targets, "--ptx=none", "--compress"}
	slimWithZstd := append(slices.Clone(slim), "--driver=575")

	return append(singleImages(), []probe{
		{name: "old-ptx", rule: "PTX of CUDA 12.0", toolkit: oldest, flags: []string{firstPTX}},
		{name: "new-ptx", rule: "PTX of CUDA 13.2", toolkit: newest, flags: []string{newPTX}},
		{name: "new-sass", rule: "SASS of CUDA 13.2", toolkit: newest, flags: sassFlags(newest.architectures())},
		{name: "lz4", rule: "compressed with LZ4", flags: allSASS("-Xfatbin=-compress-all", "-compress-mode=speed")},
		{name: "zstd", rule: "compressed with zstd", flags: zstd},
		{name: "empty", rule: "an empty image beside PTX", flags: allSASS(firstPTX, "-DEMPTY")},
		{name: "missing", rule: "a missing kernel", flags: allSASS(firstPTX, "-DMISSING")},
		{name: "hollow", rule: "a hollow kernel", flags: allSASS(firstPTX, "-DHOLLOW")},
		{name: "linked", rule: "relocatable, linked for this GPU", flags: allSASS("-rdc=true")},
		{name: "unlinked", rule: "relocatable, with only PTX for it", flags: unlinked},
		{name: "slimmed", rule: "slimmed, with archc's LZ4", flags: allSASS(firstPTX), edits: [][]string{slim}},
		{
			name: "slimmed-zstd", rule: "slimmed, with archc's zstd",
			flags: allSASS(firstPTX), edits: [][]string{slimWithZstd},
		},
		{name: "repacked", rule: "repacked from zstd", flags: zstd, edits: [][]string{repack}},
		{name: "repaired", rule: "repaired from PTX", flags: []string{firstPTX}, edits: [][]string{repair}},
		{
			name: "relinked", rule: "repaired by a device link, and slimmed",
			flags: unlinked, edits: [][]string{repair, slim},
		},
	}...)
}

// singleImages returns a probe for each image that a toolkit can build.
func singleImages() []probe {
	var probes []probe
	for _, a := range archdb.Architectures() {
		for _, suffix := range []archdb.Suffix{"", archdb.Specific, archdb.Family} {
			arch := archdb.Arch{Capability: a.CC, Suffix: suffix}
			builder, isBuilt := list.Find([]toolkit{usual, newest}, func(t toolkit) bool { return t.builds(arch) })
			if !isBuilt {
				continue
			}
			for _, kind := range []archdb.Kind{archdb.SASS, archdb.PTX} {
				image := arch.As(kind)
				flags := []string{gencode(arch, kind)}
				probes = append(probes, probe{name: image.String(), image: image, toolkit: builder, flags: flags})
			}
		}
	}
	return probes
}

// probesFor picks one probe for each rule that can be tried on a GPU. Of single images, it picks the nearest.
func probesFor(gpu archdb.Capability) []probe {
	probes := allProbes()
	for i, p := range probes {
		if p.rule == "" {
			probes[i].rule = ruleOf(p.image, gpu)
		}
	}
	distance := func(p probe) archdb.Capability { return max(p.image.Capability-gpu, gpu-p.image.Capability) }
	var chosen []probe
	for _, sameRule := range list.Groups(probes, func(p probe) string { return p.rule }) {
		nearest := slices.MinFunc(sameRule, func(a, b probe) int { return cmp.Compare(distance(a), distance(b)) })
		chosen = append(chosen, nearest)
	}
	slices.SortStableFunc(chosen, func(a, b probe) int {
		return cmp.Or(
			cmp.Compare(b.image.Kind, a.image.Kind),
			cmp.Compare(a.image.Suffix, b.image.Suffix),
			a.image.Compare(b.image),
		)
	})
	return chosen
}

// ruleOf says how an image stands to a GPU, as in `"a" SASS of an older minor`.
func ruleOf(image archdb.Code, gpu archdb.Capability) string {
	form := "SASS"
	if image.Kind == archdb.PTX {
		form = "PTX"
	}
	if !image.IsPlain() {
		form = fmt.Sprintf("%q %s", image.Suffix, form)
	}
	relation := form + " of an older"
	if image.Capability > gpu {
		relation = form + " of a newer"
	}
	switch {
	case image.Capability == gpu:
		return form + " of this GPU"
	case image.Major() != gpu.Major():
		return relation + " major"
	case image.Info().Tegra:
		return relation + " Jetson"
	}
	return relation + " minor"
}
