package why

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/remedy"
	"archc/internal/toolkits"
	"archc/internal/verdict"
	"archc/internal/verify"
	"archc/plugins/projects"
)

// described returns the machine that a log describes, for the doctor to judge. The error itself is evidence of the code
// that failed.
func (e Evidence) described(m errlog.Match) *doctor.Machine {
	f := e.facts
	machine := &doctor.Machine{IsFromLog: true, CPU: cmp.Or(f.CPU, archdb.X8664), Targets: e.targets, Torch: f.Torch, Installer: remedy.InstallerFor(nil, nil)}
	if t, ok := list.Find(e.targets, func(t archdb.Target) bool { return t.Host != "" }); ok {
		machine.CPU = t.Host
	}
	if m.Shows == errlog.CPUTorch && f.Torch.Version != "" {
		machine.Torch.Version, machine.Torch.CUDA = f.Torch.Release()+"+cpu", 0
	}
	if _, channel := f.Listed("pytorch"); channel != "" {
		machine.TorchConda = &remedy.Channel{Name: "pytorch", Tool: "conda", Channels: []string{channel}}
	}
	machine.Companions = list.Filter([]string{"torchvision", "torchaudio"}, func(name string) bool { version, _ := f.Listed(name); return version != "" })
	if f.NVCC != 0 {
		k := toolkits.Toolkit{Toolkit: nvcc.Assumed(f.NVCC), Compiler: nvcc.Host{Program: "gcc", Version: strconv.Itoa(f.GCC), GCC: f.GCC}}
		k.NVCC = "nvcc"
		machine.Toolkits = []toolkits.Toolkit{k}
	}
	if f.NVRTC != 0 && e.trace.Packages["cupy"] > 0 {
		machine.Compilers = []doctor.Compiler{{Tool: doctor.NVRTC, User: "cupy", Version: f.NVRTC}}
	}
	if p := e.failing(m, machine); p != nil {
		machine.Packages = []*doctor.Package{p}
	}
	return machine
}

// failing returns the package that an error is of, or nil if there is too little to go by or a better explanation.
func (e Evidence) failing(m errlog.Match, machine *doctor.Machine) *doctor.Package {
	if m.Shows == errlog.DoesNotLoad {
		return e.unloadable(machine)
	}
	if slices.ContainsFunc(machine.Problems(false, false), func(p doctor.Problem) bool { return p.Kind == doctor.InRunTime && isExplainedBy(m, p) }) {
		return nil
	}
	if torch := e.failingTorch(m, machine); torch != nil || !looksAt(m, doctor.InPackage) {
		return torch
	}
	p := e.suspect(machine, e.trace.CallsOwn || e.facts.Codes != nil)
	d, ok := e.description(m, p)
	if !ok {
		return nil
	}
	if p.Files = []*verify.File{judged(d, machine.JudgedFor(), machine.Torch)}; m.Shows == errlog.NoFunction {
		p.Files[0].LinksTorch = true
		p.Files[0].Findings = verdict.AgainstTorch(p.Files[0].Findings, p.Files[0].Toolkits, machine.Torch.CUDA)
	}
	return p
}

func judged(d verdict.Description, targets []archdb.Target, torch python.Torch) *verify.File {
	f := &verify.File{Binary: verify.Binary{Holds: d.Codes, Torch: torch}, Result: verdict.Result{Findings: d.Judge(targets)}}
	if d.Toolkit != 0 {
		f.Toolkits = []archdb.CUDA{d.Toolkit}
	}
	return f
}

// description says what the code that failed must be like, given the error and the facts.
func (e Evidence) description(m errlog.Match, p *doctor.Package) (d verdict.Description, ok bool) {
	f := e.facts
	d = verdict.Description{Codes: f.Codes, Toolkit: cmp.Or(f.BuiltWith, f.Torch.CUDA)}
	if _, isBuiltThere := p.Way.(remedy.Build); isBuiltThere {
		d.Toolkit = cmp.Or(f.BuiltWith, f.NVCC, f.Torch.CUDA)
	}
	switch m.Shows {
	case errlog.NoImage, errlog.NoFunction:
		if e.runs(d.Codes) { // so they are not those of the code that failed
			d.Codes = nil
		}
		d.Toolkit = e.loadable(d.Toolkit)
	case errlog.OnlyPTX:
		d.Codes = e.ownCodes(archdb.PTX)
	case errlog.Unreadable:
		d.Codes, d.IsZstd = e.ownCodes(archdb.SASS), d.Toolkit == 0 || d.Toolkit >= archdb.NeedOfZstd().CUDA
	case errlog.TooNew:
		d.Codes = e.ownCodes(archdb.SASS)
	default:
		return d, d.Codes != nil
	}
	return d, true
}

// loadable forgets a toolkit whose runtime the driver would have refused, with another error.
func (e Evidence) loadable(v archdb.CUDA) archdb.CUDA {
	if slices.ContainsFunc(e.targets, func(t archdb.Target) bool { return t.Assumed().Meets(archdb.NeedOfToolkit(v)) == archdb.No }) {
		return 0
	}
	return v
}

func (e Evidence) ownCodes(kind archdb.Kind) (codes []archdb.Code) {
	for _, t := range e.targets {
		codes = append(codes, t.Arch.Plain().As(kind))
	}
	return codes
}

// runs reports whether each GPU takes one of some images.
func (e Evidence) runs(codes []archdb.Code) bool {
	return len(e.targets) > 0 && list.Every(e.targets, func(t archdb.Target) bool {
		return slices.ContainsFunc(codes, func(c archdb.Code) bool { return t.Takes(c) == archdb.Yes })
	})
}

// failingTorch returns PyTorch if the log's facts, or else the table of its builds, make it the likely culprit.
func (e Evidence) failingTorch(m errlog.Match, machine *doctor.Machine) *doctor.Package {
	torch := machine.Torch
	p, d := &doctor.Package{Name: "torch", Version: torch.Version, Kind: doctor.PyTorch}, verdict.Description{Toolkit: torch.CUDA}
	isAboutTorch, failsOn := !looksAt(m, doctor.InPackage), e.targets
	switch hasNoImage := m.Shows == errlog.NoImage || m.Shows == errlog.NoFunction; {
	case len(e.targets) == 0 || !looksAt(m, doctor.InTorch) || m.Shows == errlog.CPUTorch:
		return nil
	case torch.CUDA != 0 && e.loadable(torch.CUDA) == 0 && !hasNoImage:
		d.Codes = e.ownCodes(archdb.SASS)
	case e.facts.TorchCodes != nil:
		// Its PTX is of no use, since its libraries have none.
		if d.Codes = list.Filter(e.facts.TorchCodes, func(c archdb.Code) bool { return c.Kind == archdb.SASS }); e.runs(d.Codes) {
			return nil
		}
		if e.facts.Has(errlog.TorchRange) { // so it holds more than those
			failsOn, d.Codes = e.where(func(one Evidence) bool { return !one.runs(d.Codes) }), nil
		}
	case hasNoImage && isAboutTorch:
	case !e.torchMayLack(machine, hasNoImage):
		return nil
	default:
		failsOn = e.where(func(one Evidence) bool { return one.torchMayLack(machine, hasNoImage) })
		if torch.CUDA == 0 {
			p.Name, p.Version = "PyTorch, or else an extension of it,", ""
		}
	}
	p.Files = []*verify.File{judged(d, failsOn, torch)}
	return p
}

// where lists the targets for which something holds, each taken alone.
func (e Evidence) where(holds func(one Evidence) bool) []archdb.Target {
	return list.Filter(e.targets, func(t archdb.Target) bool {
		e.targets = []archdb.Target{t}
		return holds(e)
	})
}

// torchMayLack goes by its CUDA version. Without that, it suspects PyTorch of lacking a GPU that some of its builds do lack.
func (e Evidence) torchMayLack(machine *doctor.Machine, hasNoImage bool) bool {
	sass := func(all ...[]archdb.Capability) (codes []archdb.Code) {
		for _, c := range slices.Concat(all...) {
			codes = append(codes, c.Plain().As(archdb.SASS))
		}
		return codes
	}
	isSuspect := hasNoImage && e.trace.IsTorch && !e.trace.CallsOwn && e.facts.Codes == nil
	switch build, isListed := archdb.TorchWith(machine.Torch.CUDA, machine.CPU); {
	case slices.ContainsFunc(e.targets, func(t archdb.Target) bool { return t.Arch.Info().Tegra }):
		return isSuspect && !machine.Torch.IsNVIDIAs() && e.trace.IsPython
	case isListed && isSuspect:
		return !e.runs(sass(build.SASS))
	case isListed && machine.Torch.IsRelease():
		return !e.runs(sass(build.SASS, build.Had))
	case machine.Torch.CUDA != 0:
		return !e.runs(sass(nvcc.Assumed(machine.Torch.CUDA).Capabilities))
	}
	return isSuspect && !e.runs(sass(inEveryTorch))
}

// inEveryTorch are the architectures that each of PyTorch's builds since CUDA 11 has.
var inEveryTorch = []archdb.Capability{75, 80}

// suspect names the package in the trace only if that is known to have device code, since most only call PyTorch's.
func (e Evidence) suspect(machine *doctor.Machine, hasCode bool) *doctor.Package {
	name := e.trace.Innermost(func(name string) bool {
		isOwn := hasCode || archdb.NeedsCUDA(name) || projects.SupplyOf(name).Published != ""
		return isOwn && !strings.HasPrefix(name, "_") && !slices.Contains([]string{"torch", "aten", "nvidia"}, name)
	})
	if name == "" {
		return &doctor.Package{Name: cmp.Or(e.trace.Program, "the code that failed"), Kind: doctor.Extension, Way: remedy.Build{Holds: e.facts.Codes}}
	}
	name = strings.TrimSuffix(name, "_backends") // CuPy's second package
	version, channel := e.facts.Listed(name)
	p := &doctor.Package{Name: name, Version: version, Kind: doctor.Extension}
	p.Way = remedy.OriginOf(remedy.Subject{Distribution: &python.Distribution{Name: name, Version: version}, Torch: machine.Torch, Holds: e.facts.Codes})
	if channel != "" {
		p.Way = remedy.Channel{Name: name, Tool: "conda", Channels: []string{channel}}
	}
	return p
}

// unloadable returns the package of the loader's complaint.
func (e Evidence) unloadable(machine *doctor.Machine) *doctor.Package {
	said := e.facts.Load
	fault := doctor.LoadFault{File: said.File, Library: said.Library}
	switch {
	case said.Version != "":
		fault = doctor.LoadFault{File: said.File, Library: path.Base(said.Found), Found: said.Found, Version: said.Version}
	case said.Symbol != "":
		fault = doctor.LoadFault{File: said.File, Symbol: said.Symbol}
	case said.Library == "":
		return nil
	}
	p := e.suspect(machine, true)
	if e.trace.IsInTorch {
		p = &doctor.Package{Name: "torch", Version: machine.Torch.Version, Kind: doctor.PyTorch, Way: remedy.Makers{Name: "torch"}}
	}
	p.Loading = []doctor.LoadFault{fault}
	return p
}
