package why

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/errlog"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
)

// setting is what tells this machine from that of a log.
type setting struct {
	gpus  []archdb.Target
	torch python.Torch
	nvcc  archdb.CUDA
}

// mayHaveMade reports whether a log may be from here. Its GPU, driver and PyTorch must not differ. And if it describes a
// machine at all, something has to agree, unless its trace has led to a place on this one.
func (s setting) mayHaveMade(f errlog.Facts, isFound bool) bool {
	var agrees []bool
	if f.GPUs != nil && s.gpus != nil {
		agrees = append(agrees, slices.ContainsFunc(f.GPUs, func(t archdb.Target) bool {
			return slices.ContainsFunc(s.gpus, func(u archdb.Target) bool { return u.Arch.Chip() == t.Arch.Chip() })
		}))
	}
	if own := list.FirstOr(s.gpus, archdb.Target{}).Driver; f.Driver.CUDA != 0 && own.CUDA != 0 {
		agrees = append(agrees, f.Driver.CUDA == own.CUDA)
	}
	if f.Torch.Version != "" {
		agrees = append(agrees, archdb.ParseTorchRelease(f.Torch.Version) == archdb.ParseTorchRelease(s.torch.Version))
	}
	if f.Torch.CUDA != 0 {
		agrees = append(agrees, f.Torch.CUDA == s.torch.CUDA)
	}
	hasOnlyNVCC := f.NVCC != 0 && f.NVCC == s.nvcc && len(f.Read) == 1
	return !slices.Contains(agrees, false) && (agrees != nil || isFound || f.Read == nil || hasOnlyNVCC)
}

// environmentOf returns the environment that one of a trace's sites is in, or nil. A log may come from anyone, and the
// compilers in that environment are asked for their versions, so it must not be another user's.
func environmentOf(sites []string, usual *python.Env) *python.Env {
	for _, site := range sites {
		if usual != nil && slices.ContainsFunc(usual.Sites, func(s string) bool { return files.Real(s) == files.Real(site) }) {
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

// distributionsIn lists those that a trace passes through, the innermost last.
func distributionsIn(l errlog.Log, trace errlog.Trace, installed []*python.Distribution) []*python.Distribution {
	place := map[*python.Distribution]int{}
	for _, d := range installed {
		for _, name := range d.Packages {
			top, _, _ := strings.Cut(name, ".")
			place[d] = max(place[d], trace.Packages[strings.ToLower(top)])
		}
		for _, folder := range append(slices.Clone(d.Editable), d.Origin) { // a C++ check names its source where it was built
			if strings.HasPrefix(folder, "/") {
				place[d] = max(place[d], l.LastIndex(folder+"/"))
			}
		}
	}
	named := list.Filter(installed, func(d *python.Distribution) bool { return place[d] > 0 })
	slices.SortStableFunc(named, func(a, b *python.Distribution) int { return cmp.Compare(place[a], place[b]) })
	return named
}
