package survey

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/policy"
	"archc/compiler/verify"
	"archc/plugins/python"
)

// joinPackages gives each file its distribution, and holds both against the PyTorch that they will meet.
func (s *surveyor) joinPackages() {
	index := &s.scanner.Index
	index.Distributions = append(slices.Clone(s.Installed), slices.DeleteFunc(index.Distributions, func(d *python.Distribution) bool {
		return slices.ContainsFunc(s.Installed, func(i *python.Distribution) bool { return i.Metadata == d.Metadata })
	})...)
	torchOf := func(path string) python.Torch {
		onDisk, _, _ := strings.Cut(path, "!")
		if torch := index.TorchFor(path); torch.Version != "" {
			return torch
		}
		return cmp.Or(python.TorchBeside(onDisk), python.TorchBeside(files.Real(onDisk)), s.Torch)
	}
	withCode := map[string]bool{}
	for _, f := range s.report.Files {
		if f.Package = index.Owner(f.Path); f.Package != nil {
			withCode[f.Package.Site+python.NormalName(f.Package.Name)] = true
		}
		if f.LinksTorch {
			f.AgainstTorch(torchOf(f.Path).CUDA, placeholder)
		}
	}
	for _, d := range index.Distributions {
		key := d.Site + python.NormalName(d.Name)
		demanded := slices.Contains(s.NeedCUDA, d.Name)
		if !archdb.NeedsCUDA(d.Name) && !demanded || withCode[key] || s.ignored(d) {
			continue
		}
		if torch := torchOf(d.Metadata); torch.CUDA != 0 || demanded {
			message := fmt.Sprintf("%s %s was built without CUDA", d.Name, d.Version)
			if torch.CUDA != 0 {
				message += ", beside a PyTorch with CUDA " + torch.CUDA.String()
			}
			withCode[key] = true // once, though it may have two folders of metadata
			s.addFailure(d.Site+cmp.Or(append(slices.Clone(d.Packages), d.Name)...), d, verify.NoDeviceCode,
				message, "install a CUDA build of it, or build one: "+placeholder)
		}
	}
}

func (s *surveyor) ignored(d *python.Distribution) bool {
	names := slices.Concat(d.Packages, d.Binaries, []string{d.Name})
	return slices.ContainsFunc(s.Policy.Ignore, func(glob string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return policy.MatchesEnd(glob, d.Site+name) })
	})
}
