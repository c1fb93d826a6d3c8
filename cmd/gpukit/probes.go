package main

// This file holds archc's verdicts against real launches. Its command make builds a folder of probes, and check,
// which goes into that folder, launches them on a GPU. The decisions of both are here.

import (
	"cmp"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
)

// Probe is one way to build a kernel.
type Probe struct {
	Name  string
	Rule  string      // what it tries; empty if that depends on the GPU, as for a single image
	Image archdb.Code // that single image
	Built Toolkit
	Flags []string
	Edits [][]string // the arguments of archc for each edit that follows
}

// Toolkit is which of the project's toolkits builds a probe.
type Toolkit string

// The toolkits, by the variables in which ./dev names them.
const (
	Oldest Toolkit = "DEV_CUDA_12_0"
	Usual  Toolkit = "DEV_TOOLS"
	Newest Toolkit = "DEV_CUDA_13_2"
)

var versions = map[Toolkit]archdb.CUDA{Oldest: archdb.NewCUDA(12, 0), Usual: archdb.NewCUDA(12, 9), Newest: archdb.NewCUDA(13, 2)}

// File is where a probe lies in the kit.
func (p Probe) File() string { return "probes/" + p.Name + ".so" }

func gencode(code archdb.Code) string {
	return fmt.Sprintf("-gencode=arch=%s,code=%s", code.As(archdb.PTX), code)
}

// Architectures lists the plain ones that a toolkit builds.
func (k Toolkit) Architectures() []archdb.Arch {
	var all []archdb.Arch
	for _, a := range archdb.Architectures() {
		if versions[k].Builds(a.CC.Plain()) == archdb.Yes {
			all = append(all, a.CC.Plain())
		}
	}
	return all
}

func everySASS(archs []archdb.Arch) []string {
	return list.Map(archs, func(a archdb.Arch) string { return gencode(a.As(archdb.SASS)) })
}

// Probes lists those for every GPU.
func Probes() []Probe {
	usual := Usual.Architectures()
	firstSASS, firstPTX := gencode(usual[0].As(archdb.SASS)), gencode(usual[0].As(archdb.PTX))
	all := append(everySASS(usual[1:]), firstSASS) // nvcc takes the host side from the last, which has to be the whole one
	with := func(flags []string, more ...string) []string { return slices.Concat(flags, more) }
	targets := "--target=" + text.List(usual)
	repair, slim := []string{"repair", targets}, []string{"slim", targets, "--ptx=none", "--compress"}
	slimWithZstd, repack := with(slim, "--driver=575"), []string{"repair", "--target=" + usual[0].String() + "@535"}
	return append(singleImages(), []Probe{
		{Name: "old-ptx", Rule: "PTX of CUDA 12.0", Built: Oldest, Flags: []string{firstPTX}},
		{Name: "new-ptx", Rule: "PTX of CUDA 13.2", Built: Newest, Flags: []string{gencode(Newest.Architectures()[0].As(archdb.PTX))}},
		{Name: "new-sass", Rule: "SASS of CUDA 13.2", Built: Newest, Flags: everySASS(Newest.Architectures())},
		{Name: "lz4", Rule: "compressed with LZ4", Built: Usual, Flags: with(all, "-Xfatbin=-compress-all", "-compress-mode=speed")},
		{Name: "zstd", Rule: "compressed with zstd", Built: Usual, Flags: with(all, "-Xfatbin=-compress-all", "-compress-mode=size")},
		{Name: "empty", Rule: "an empty image beside PTX", Built: Usual, Flags: with(all, firstPTX, "-DEMPTY")},
		{Name: "missing", Rule: "a missing kernel", Built: Usual, Flags: with(all, firstPTX, "-DMISSING")},
		{Name: "hollow", Rule: "a hollow kernel", Built: Usual, Flags: with(all, firstPTX, "-DHOLLOW")},
		{Name: "linked", Rule: "relocatable, linked for this GPU", Built: Usual, Flags: with(all, "-rdc=true")},
		{Name: "unlinked", Rule: "relocatable, with only PTX for it", Built: Usual, Flags: []string{firstSASS, firstPTX, "-rdc=true"}},
		{Name: "slimmed", Rule: "slimmed, with archc's LZ4", Built: Usual, Flags: with(all, firstPTX), Edits: [][]string{slim}},
		{Name: "slimmed-zstd", Rule: "slimmed, with archc's zstd", Built: Usual, Flags: with(all, firstPTX), Edits: [][]string{slimWithZstd}},
		{Name: "repacked", Rule: "repacked from zstd", Built: Usual, Flags: with(all, "-Xfatbin=-compress-all", "-compress-mode=size"), Edits: [][]string{repack}},
		{Name: "repaired", Rule: "repaired from PTX", Built: Usual, Flags: []string{firstPTX}, Edits: [][]string{repair}},
		{Name: "relinked", Rule: "repaired by a device link, and slimmed", Built: Usual, Flags: []string{firstSASS, firstPTX, "-rdc=true"}, Edits: [][]string{repair, slim}},
	}...)
}

func singleImages() []Probe {
	var probes []Probe
	for _, a := range archdb.Architectures() {
		for _, suffix := range []archdb.Suffix{"", archdb.Specific, archdb.Family} {
			arch := archdb.Arch{Capability: a.CC, Suffix: suffix}
			built, isBuilt := list.Find([]Toolkit{Usual, Newest}, func(k Toolkit) bool { return versions[k].Builds(arch) == archdb.Yes })
			for _, kind := range []archdb.Kind{archdb.SASS, archdb.PTX} {
				if code := arch.As(kind); isBuilt {
					probes = append(probes, Probe{Name: code.String(), Image: code, Built: built, Flags: []string{gencode(code)}})
				}
			}
		}
	}
	return probes
}

// For picks one probe for each rule that can be tried on a GPU: of single images, the nearest to it.
func For(gpu archdb.Capability) []Probe {
	var chosen []Probe
	distance := func(p Probe) archdb.Capability { return max(p.Image.Capability-gpu, gpu-p.Image.Capability) }
	for _, p := range Probes() {
		if p.Rule == "" {
			p.Rule = ruleOf(p.Image, gpu)
		}
		if i := slices.IndexFunc(chosen, func(known Probe) bool { return known.Rule == p.Rule }); i < 0 {
			chosen = append(chosen, p)
		} else if distance(p) < distance(chosen[i]) {
			chosen[i] = p
		}
	}
	slices.SortStableFunc(chosen, func(a, b Probe) int {
		return cmp.Or(cmp.Compare(b.Image.Kind, a.Image.Kind), cmp.Compare(a.Image.Suffix, b.Image.Suffix), a.Image.Compare(b.Image))
	})
	return chosen
}

func ruleOf(image archdb.Code, gpu archdb.Capability) string {
	form := map[archdb.Kind]string{archdb.SASS: "SASS", archdb.PTX: "PTX"}[image.Kind]
	if !image.IsPlain() {
		form = fmt.Sprintf("%q %s", image.Suffix, form)
	}
	age, step := "an older", "major"
	if image.Capability > gpu {
		age = "a newer"
	}
	if image.Major() == gpu.Major() {
		step = "minor"
	}
	switch {
	case image.Capability == gpu:
		return form + " of this GPU"
	case image.Info().Tegra && step == "minor":
		return fmt.Sprintf("%s of %s Jetson", form, age)
	}
	return fmt.Sprintf("%s of %s %s", form, age, step)
}
