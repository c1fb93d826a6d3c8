package why

import (
	"os"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/errlog"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
)

// fingerprint is what tells this machine from the machine of a log.
type fingerprint struct {
	gpus  []archdb.Target
	torch python.Torch
	nvcc  archdb.CUDA
}

// mayHaveMade reports whether a log may be from this machine. Its GPU, driver and PyTorch must not differ. And if it
// describes a machine at all, something has to agree, unless its trace leads to a place on this machine.
func (here fingerprint) mayHaveMade(f errlog.Facts, leadsHere bool) bool {
	var agrees []bool
	if len(f.GPUs) > 0 && len(here.gpus) > 0 {
		agrees = append(agrees, slices.ContainsFunc(f.GPUs, here.hasChipOf))
	}
	if own := list.FirstOr(here.gpus, archdb.Target{}).Driver; f.Driver.CUDA != 0 && own.CUDA != 0 {
		agrees = append(agrees, f.Driver.CUDA == own.CUDA)
	}
	if f.Torch.Version != "" {
		release := archdb.ParseTorchRelease
		agrees = append(agrees, release(f.Torch.Version) == release(here.torch.Version))
	}
	if f.Torch.CUDA != 0 {
		agrees = append(agrees, f.Torch.CUDA == here.torch.CUDA)
	}
	if len(agrees) > 0 {
		return !slices.Contains(agrees, false)
	}
	statesOnlyThisNVCC := f.NVCC != 0 && f.NVCC == here.nvcc && len(f.Read) == 1
	return leadsHere || len(f.Read) == 0 || statesOnlyThisNVCC
}

func (here fingerprint) hasChipOf(t archdb.Target) bool {
	return slices.ContainsFunc(here.gpus, func(own archdb.Target) bool { return own.Arch.Chip() == t.Arch.Chip() })
}

// environmentOf returns the environment that one of a trace's sites is in, or nil. A log may come from anyone, and the
// compilers in that environment are asked for their versions, so it must not be another user's.
func environmentOf(sites []string, usual *python.Env) *python.Env {
	for _, site := range sites {
		if usual != nil && slices.Contains(list.Map(usual.Sites, files.Real), files.Real(site)) {
			return usual
		}
		prefix := site[:strings.LastIndex(site, "/lib/python")]
		if info, err := os.Stat(prefix); err != nil || !files.Trusted(info) || !python.IsEnvironment(prefix) {
			continue
		}
		if env, err := python.Find(prefix); err == nil {
			return env
		}
	}
	return nil
}

// distributionsIn lists the installed distributions that a trace passes through, the innermost last.
func distributionsIn(l errlog.Log, trace errlog.Trace, installed []*python.Distribution) []*python.Distribution {
	place := map[*python.Distribution]int{}
	for _, d := range installed {
		for _, name := range d.Packages {
			top, _, _ := strings.Cut(name, ".")
			place[d] = max(place[d], trace.Packages[strings.ToLower(top)])
		}
		// A failed check in C++ names its source in the folder where that was built.
		for _, folder := range append(slices.Clone(d.Editable), d.Origin) {
			if strings.HasPrefix(folder, "/") {
				place[d] = max(place[d], l.LastIndex(folder+"/"))
			}
		}
	}
	named := list.Filter(installed, func(d *python.Distribution) bool { return place[d] > 0 })
	slices.SortStableFunc(named, func(a, b *python.Distribution) int { return place[a] - place[b] })
	return named
}
