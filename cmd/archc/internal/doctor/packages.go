package doctor

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/verify"
	"archc/plugins/python"
	"archc/plugins/scan"
)

// Package is files with device code that are installed, and mended, together.
type Package struct {
	Name, Version string
	Kind          PackageKind
	Distribution  *python.Distribution // may be nil
	Files         []*survey.File
	Holds         []archdb.Code
}

// PackageKind says how a package is mended.
type PackageKind int

// The kinds.
const (
	PyTorch   PackageKind = iota // with the libraries that it brings
	Prebuilt                     // a library that users install and do not build
	Extension                    // what can be built again
)

func (p *Package) String() string { return strings.TrimSpace(p.Name + " " + p.Version) }

// severity orders verdicts from good to bad.
var severity = []verify.Verdict{verify.NA, verify.Native, verify.Exempt, verify.JIT, verify.Unknown, verify.Partial, verify.Fail}

// Verdict is the worst of the package's files' on the i-th target.
func (p *Package) Verdict(i int) verify.Verdict {
	worst := 0
	for _, f := range p.Files {
		worst = max(worst, slices.Index(severity, f.Findings[i].Verdict))
	}
	return severity[worst]
}

// anyGPU stands in where there is no target, to find the faults that no GPU escapes.
var anyGPU = archdb.Capability(999).Plain().Target()

// rebuildMark ends the fixes that a build would carry out.
const rebuildMark = "\x01"

func (m *Machine) findPackages(req Request, installed []*python.Distribution) {
	p := *req.Policy
	if p.Targets, p.Expect = m.Targets, nil; len(m.Targets) == 0 {
		p.Targets = []archdb.Target{anyGPU}
	}
	var mu sync.Mutex
	holds, shipped := map[string][]archdb.Code{}, map[string]bool{}
	libraries := survey.Importable(m.Python, installed)
	r := survey.Run(survey.Request{
		Arguments: []survey.Argument{libraries}, Policy: &p, Torch: m.Torch, Installed: installed, NeedCUDA: req.NeedCUDA,
		Rebuild: rebuildMark, Progress: req.Progress,
		Observe: func(it scan.Item) {
			var codes []archdb.Code
			isShipped := it.Library().Shipped
			if !isShipped {
				codes = it.File.Codes()
			}
			mu.Lock()
			defer mu.Unlock()
			holds[it.Path], shipped[it.Path] = codes, isShipped
		},
	})
	for _, f := range r.Files {
		if f.Path == libraries.Name { // an environment without device code has no fault
			continue
		}
		own := m.packageOf(f, shipped[f.Path])
		i := slices.IndexFunc(m.Packages, func(p *Package) bool { return p.Kind == own.Kind && p.String() == own.String() })
		if i < 0 {
			i, m.Packages = len(m.Packages), append(m.Packages, own)
		}
		if own = m.Packages[i]; own.Kind == Extension {
			own.Holds = archdb.SortedCodes(append(own.Holds, holds[f.Path]...))
		}
		own.Files = append(own.Files, f)
	}
	slices.SortStableFunc(m.Packages, func(a, b *Package) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
}

func (m *Machine) packageOf(f *survey.File, shipped bool) *Package {
	p := &Package{Name: f.Path, Kind: Extension, Distribution: f.Package}
	if f.Package != nil {
		p.Name, p.Version = f.Package.Name, f.Package.Version
	}
	name := python.NormalName(p.Name)
	shipped = shipped || strings.HasPrefix(name, "nvidia-") && f.Package != nil
	switch {
	case name == "torch" || shipped && m.Torch.CUDA != 0:
		return &Package{Name: "torch", Version: m.Torch.Version, Kind: PyTorch}
	case shipped || m.Python.Conda != "" && filepath.Dir(f.Path) == filepath.Join(m.Python.Conda, "lib"):
		p.Kind = Prebuilt
	}
	return p
}
