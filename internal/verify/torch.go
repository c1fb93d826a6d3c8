package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
)

// checkDistributions adds a failure for each distribution that has to hold device code, and does not.
func (s *surveyor) checkDistributions() {
	accounted := map[string]bool{} // a distribution may have two folders of metadata
	key := func(d *python.Distribution) string { return d.Site + python.NormalName(d.Name) }
	for _, f := range s.report.Files {
		if f.Package != nil {
			accounted[key(f.Package)] = true
		}
	}
	for _, d := range s.scanner.Index.Distributions {
		demanded := slices.Contains(s.NeedCUDA, d.Name)
		if !needsCUDA(d) && !demanded || accounted[key(d)] || s.ignored(d) {
			continue
		}
		at := d.Locate(cmp.Or(list.FirstOr(d.Packages, ""), d.Name))
		message := fmt.Sprintf("%s %s was built without CUDA", d.Name, d.Version)
		torch := s.torchFor(at)
		if torch.CUDA != 0 {
			message += ", beside a PyTorch with CUDA " + torch.CUDA.String()
		} else if !demanded {
			continue
		}
		accounted[key(d)] = true
		f := s.addStandIn(at, d, withoutCode(message, "build it with CUDA"))
		f.Torch, f.LinksTorch = torch, torch.Version != ""
		if c := cmp.Or(s.scanner.Conda.Owner(d.Locate(path.Base(d.Metadata)+"/METADATA")), s.environments.Owner(d.Metadata+"/METADATA")); c != nil {
			f.Owner = &Package{Name: c.Name, Version: c.Version, Manager: Conda, IsPublished: true, Conda: c, Files: []*File{f}}
			s.report.Packages = append(s.report.Packages, f.Owner)
		}
	}
}

// needsCUDA leaves out mmcv 1, which has no ops by design: they are in mmcv-full.
func needsCUDA(d *python.Distribution) bool {
	return archdb.NeedsCUDA(d.Name) && (d.Name != "mmcv" || !strings.HasPrefix(d.Version, "1.") && !strings.HasPrefix(d.Version, "0."))
}

// torchFor returns the PyTorch that a file will meet.
func (s *surveyor) torchFor(at files.Location) python.Torch {
	if torch := s.scanner.Index.Torch(at); torch.Version != "" {
		return torch
	}
	return cmp.Or(python.TorchBeside(at.Path), python.TorchBeside(files.Real(at.Path)), s.Torch)
}

func (s *surveyor) ignored(d *python.Distribution) bool {
	names := slices.Concat(d.Packages, d.Binaries, []string{d.Name})
	return slices.ContainsFunc(s.Policy.Ignore, func(glob string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return policy.MatchesWithin(s.scanner.Root, glob, d.Site+name) })
	})
}
