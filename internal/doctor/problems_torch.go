package doctor

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/verdict"
)

func (m *Machine) torchProblem(allowJIT bool) (p Problem, found bool) {
	torch, hasCode := list.Find(m.Packages, func(p *Package) bool { return p.Kind == PyTorch })
	switch {
	case m.Torch.Version != "" && m.Torch.CUDA == 0 && len(m.Targets) > 0 && (!m.IsFromLog || strings.HasSuffix(m.Torch.Version, "+cpu")):
		p, found = Problem{Cause: TorchWithoutCUDA{m.Torch.Version}}, true
	case hasCode:
		p, found = m.packageProblem(torch, allowJIT)
	}
	p.Kind, p.Package = InTorch, "torch"
	p.Fix = fix.Advise("install a build of PyTorch for %s, or build it from source", text.List(m.Targets))
	if tooNew, ok := list.Find(p.Faults, func(f Fault) bool { return f.Reason == verdict.TooNew }); ok {
		p.Fix = tooNew.Fix
	} else if slices.ContainsFunc(m.Targets, func(t archdb.Target) bool { return t.Arch.Info().Tegra }) {
		p.Fix = fix.Advise("on the Jetson, install the PyTorch that NVIDIA builds for its JetPack")
	} else if cause, _ := p.Cause.(PackageFails); cause.On != nil && len(cause.On) < len(m.Targets) {
		p.Fix.Advice = fmt.Sprintf("hide %s from it with CUDA_VISIBLE_DEVICES; or %s", text.List(cause.On), p.Fix.Advice)
	}
	return p, found
}

// torchBuild returns the published build of PyTorch to install here, if there is one.
func (m *Machine) torchBuild() (archdb.TorchBuild, bool) {
	if t, ok := list.Find(m.Targets, func(t archdb.Target) bool { return t.Host != "" }); ok && t.Host != m.CPU {
		return archdb.TorchBuild{}, false // pip here would install it for the wrong CPU
	}
	toolkit := m.Torch.CUDA
	if len(m.Toolkits) > 0 {
		toolkit = m.Toolkits[0].Version
	}
	build, found := archdb.TorchFor(m.torchRelease(), m.Targets, m.CPU, toolkit, m.Companions...)
	// conda-forge skips minor versions, and its solver takes the build before, which may lack a new GPU.
	if newest := archdb.ToolkitFor(m.Targets); m.isTorchCondaForges() && newest.Major() == build.CUDA.Major() {
		build.CUDA = max(build.CUDA, newest)
	}
	return build, found
}

func (m *Machine) torchRelease() archdb.TorchRelease {
	return archdb.ParseTorchRelease(m.Torch.Version)
}

func (m *Machine) isTorchCondaForges() bool {
	return m.TorchConda != nil && list.FirstOr(m.TorchConda.Channels, "") == "conda-forge"
}

// installTorch keeps the release where it can, since extensions are built for one, and says so where it goes back.
func (m *Machine) installTorch(build archdb.TorchBuild) fix.Fix {
	const again = ", then run `archc doctor` again"
	installed := m.torchRelease()
	advice, requirement := fmt.Sprintf("install PyTorch's build for CUDA %s", build.CUDA), "torch"
	switch {
	case build.EndsBefore(installed):
		advice = m.goingBack(build, installed)
	case build.Has(installed) && m.Torch.IsRelease():
		requirement += "==" + m.Torch.Release()
	case installed != 0 && !build.Has(installed):
		advice += fmt.Sprintf(", which is of a newer release than your %s", installed)
	}
	switch c := m.TorchConda; {
	case m.Torch.IsNVIDIAs():
		return fix.Advise("this PyTorch is part of NVIDIA's container, so take a release of that for %s", text.List(m.Targets))
	case m.isTorchCondaForges():
		advice = fmt.Sprintf("install conda-forge's PyTorch for CUDA %s, which may be an older release", build.CUDA)
		return fix.Fix{Advice: advice + again, Command: c.Install("pytorch=*=cuda*", "cuda-version="+build.CUDA.String())}
	case c != nil:
		return fix.Advise("this PyTorch is conda's, so install a build of it for CUDA %s, if `%s search pytorch` lists one; or else make a new environment, and there %s, from %s",
			build.CUDA, c.Tool, advice, build.Index())
	}
	return fix.Fix{Advice: advice + again, Command: m.fromIndex(requirement, build)}
}

// goingBack announces an index that has ended, and the driver with which there would be no need of it.
func (m *Machine) goingBack(build archdb.TorchBuild, installed archdb.TorchRelease) string {
	advice := fmt.Sprintf("go back to PyTorch %s, the last for CUDA %s", build.Last, build.CUDA)
	if installed != 0 {
		advice = fmt.Sprintf("go back from PyTorch %s to %s, the last for CUDA %s", installed, build.Last, build.CUDA)
	}
	withNewest := slices.Clone(m.Targets)
	for i := range withNewest {
		withNewest[i].Driver = archdb.Driver{}
	}
	if better, ok := archdb.TorchFor(installed, withNewest, m.CPU, m.Torch.CUDA); ok && !better.EndsBefore(installed) {
		advice = fmt.Sprintf("update to %s or newer; or %s", m.Targets[0].Describe(archdb.NeedOfToolkit(better.CUDA)), advice)
	}
	return advice
}

func (m *Machine) fromIndex(requirement string, build archdb.TorchBuild) fix.Command {
	what := append([]string{"--force-reinstall", requirement}, list.Filter(m.Companions, build.Carries)...)
	return fix.Run(slices.Concat(m.Installer, what, []string{"--index-url", build.Index()})...)
}

// reinstallTorch brings back the libraries that PyTorch came with, where another package has removed or replaced one.
func (m *Machine) reinstallTorch() fix.Fix {
	const advice = "install PyTorch again, with the libraries that it needs"
	switch c := m.TorchConda; {
	case c != nil && c.Channels != nil:
		return fix.Fix{Advice: advice, Command: c.Install("--force-reinstall", c.Name)}
	case c == nil && m.Torch.IsFromIndex():
		build := archdb.TorchIndex(m.Torch.CUDA)
		return fix.Fix{Advice: advice, Command: m.fromIndex("torch=="+m.Torch.Release(), build)}
	}
	return fix.Advise("%s, from where it came", advice)
}
