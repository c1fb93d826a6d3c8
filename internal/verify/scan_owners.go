package verify

import (
	"cmp"
	"path"
	"slices"

	"archc/archdb"
	"archc/internal/conda"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
)

// readOwnersAhead reads the records that will name the owner of the first path, so that this overlaps with the scan.
func (s *scanning) readOwnersAhead() {
	if paths := list.FirstOr(s.Arguments, Argument{}).Paths; len(paths) > 0 && !files.IsDir(paths[0]) {
		s.environments.Owner(paths[0])
		s.sites.Owner(paths[0])
	}
}

// findOwners looks up each file's packages and PyTorch, also above the paths that were scanned. It then notes the
// distributions that have to hold device code.
func (s *scanning) findOwners() {
	index := &s.scanner.Index
	met := list.Filter(index.Distributions, func(d *python.Distribution) bool {
		return !slices.ContainsFunc(s.Installed, func(known *python.Distribution) bool {
			return known.Metadata == d.Metadata
		})
	})
	index.Distributions = slices.Concat(s.Installed, met)

	usesCUDA := func(b *Binary) bool { return b.HasVerdicts || b.CallsCUDA || b.CompilesAtRunTime() }
	for _, b := range list.Filter(s.Binaries, usesCUDA) {
		b.Distribution = s.distributionOf(b.Location)
		b.Conda = s.condaPackageOf(b.Location)
		if b.LinksTorch || namesCUDA(b.Location) {
			b.Torch = s.torchFor(b.Location)
		}
	}
	for _, d := range list.Filter(index.Distributions, s.needsCode) {
		at := d.Locate(cmp.Or(list.FirstOr(d.Packages, ""), d.Name))
		metadata := d.Locate(path.Base(d.Metadata) + "/METADATA")
		needing := Binary{Location: at, Distribution: d, Conda: s.condaPackageOf(metadata), Torch: s.torchFor(at)}
		s.distributions = append(s.distributions, needing)
	}
}

func (s *scanning) distributionOf(at files.Location) *python.Distribution {
	if d := s.scanner.Index.Owner(at); d != nil {
		return d
	}
	return s.sites.Owner(at.Path)
}

func (s *scanning) condaPackageOf(at files.Location) *conda.Package {
	return cmp.Or(s.scanner.Conda.Owner(at), s.environments.Owner(at.Path))
}

// torchFor returns the PyTorch that a file will meet.
func (s *scanning) torchFor(at files.Location) python.Torch {
	if torch := s.scanner.Index.Torch(at); torch.Version != "" {
		return torch
	}
	return cmp.Or(python.TorchBeside(at.Path), python.TorchBeside(files.Real(at.Path)), s.Torch)
}

// needsCode reports whether a distribution is of no use without device code, and the policy does not ignore it.
func (inv Inventory) needsCode(d *python.Distribution) bool {
	if !archdb.ReleaseNeedsCUDA(d.Name, d.Version) && !slices.Contains(inv.NeedCUDA, d.Name) {
		return false
	}
	names := slices.Concat(d.Packages, d.Binaries, []string{d.Name})
	return !slices.ContainsFunc(names, func(name string) bool { return inv.ignores(d.Locate(name)) })
}

func (inv Inventory) ignores(at files.Location) bool {
	return policy.Ignores(inv.Policy.Ignore, inv.root, at)
}
