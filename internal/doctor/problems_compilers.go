package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/toolkits"
	"archc/internal/verdict"
)

// compilerProblems holds each compiler that runs later against the targets, unless it is about to be replaced.
func (m *Machine) compilerProblems(replaced []string) []Problem {
	var problems []Problem
	for _, c := range m.Compilers {
		cause, fails := m.failureOf(c)
		if !fails || slices.Contains(replaced, cmp.Or(c.User, "torch")) || c.Tool == NVRTC && c.User == "" && m.hasFaultAtRunTime() {
			continue
		}
		isUsed := c.User != "" && c.User != "numba" // most who have Numba use it for the CPU
		problems = append(problems, Problem{Kind: InRunTime, Warning: !isUsed, Package: c.User, Cause: cause, Fix: m.mendLaterCompiler(c)})
	}
	return problems
}

func (m *Machine) hasFaultAtRunTime() bool {
	return slices.ContainsFunc(m.Packages, func(p *Package) bool {
		grave, slight := m.faultsOf(p, true)
		return slices.ContainsFunc(append(grave, slight...), func(f Fault) bool { return f.Reason == verdict.RunTime })
	})
}

func (c Compiler) targetsAmong(all []archdb.Target) []archdb.Target {
	return list.Filter(all, func(t archdb.Target) bool {
		mismatch, _ := t.Mismatch() // a problem of its own
		return mismatch == "" && t.Arch.Capability >= c.From && (c.To == 0 || t.Arch.Capability <= c.To)
	})
}

func (m *Machine) failureOf(c Compiler) (cause CompilerFails, fails bool) {
	cause.Compiler = c
	if c.Version == 0 {
		return cause, false
	}
	targets := c.targetsAmong(m.Targets)
	if cause.On = list.Filter(targets, func(t archdb.Target) bool { return !c.builds(t) }); cause.On != nil {
		return cause, true
	}
	cause.Need = archdb.NeedOfToolkit(c.Version)
	if c.Tool == NVVM && c.Version.Known() {
		cause.Need = archdb.NeedOfPTX(c.Version.Info().ISA)
	}
	cause.On = list.Filter(targets, func(t archdb.Target) bool { return t.Assumed().Meets(cause.Need) == archdb.No })
	return cause, cause.On != nil
}

// builds reports whether the compiler makes what its user asks for on a GPU. Triton asks for that very architecture. CuPy
// asks for SASS of the newest that is no newer, and Numba for PTX of it.
func (c Compiler) builds(t archdb.Target) bool {
	if c.Version.Builds(t.Arch.Plain()) != archdb.No {
		return true
	}
	kind := map[Tool]archdb.Kind{NVRTC: archdb.SASS, NVVM: archdb.PTX}[c.Tool]
	return kind != "" && slices.ContainsFunc(nvcc.Assumed(c.Version).Capabilities, func(known archdb.Capability) bool {
		return t.Takes(known.Plain().As(kind)) == archdb.Yes
	})
}

// mendLaterCompiler points the user at a toolkit that is here and would do, or installs the compiler in a version that would.
func (m *Machine) mendLaterCompiler(c Compiler) fix.Fix {
	targets := c.targetsAmong(m.Targets)
	for _, k := range list.Filter(m.Toolkits, func(k toolkits.Toolkit) bool { return c.Variable != "" && k.NVCC != "" }) {
		other := c
		other.Version, other.Path = k.Version, filepath.Join(filepath.Dir(k.NVCC), "ptxas")
		if c.Tool == NVVM {
			other.Path = filepath.Dir(filepath.Dir(k.NVCC))
		}
		if _, fails := m.failureOf(other); !fails {
			return fix.Fix{Advice: fmt.Sprintf("have it take %s's", k.Toolkit), Command: fix.Shell("export " + c.Variable + "=" + text.Quote(other.Path))}
		}
	}
	v := archdb.ToolkitFor(targets)
	switch isCondas := m.Conda != nil && m.Conda.Channels != nil && strings.HasPrefix(c.Path, m.Conda.Prefix+"/") && !strings.Contains(c.Path, "-packages/"); {
	case v == 0:
		return fix.Advise("no one version serves all of %s; use an environment for each", text.List(targets))
	case isCondas:
		return fix.Fix{Advice: "move the environment to CUDA " + v.String(), Command: m.Conda.Install("cuda-version=" + v.String())}
	case c.Tool == PTXAS:
		return fix.Advise("install CUDA %s and set %s to its ptxas; or install a newer Triton, with the PyTorch that brings it", v, c.Variable)
	case c.Variable != "":
		return fix.Advise("install CUDA %s, and set %s to it", v, c.Variable)
	case v.Major() != c.Version.Major():
		return fix.Advise("install the build of %s for CUDA %d, with CUDA %s's %s", cmp.Or(c.User, "what uses it"), v.Major(), v, c.Tool)
	case strings.Contains(c.Path, "-packages/nvidia/") && v.Major() == 12:
		wheel := map[Tool]string{NVRTC: "nvidia-cuda-nvrtc-cu12", NVVM: "nvidia-cuda-nvcc-cu12"}[c.Tool]
		return fix.Fix{Advice: fmt.Sprintf("install %s %s", c.Tool, v), Command: fix.Run(append(slices.Clone(m.Installer), wheel+"=="+v.String()+".*")...)}
	}
	return fix.Advise("install CUDA %s's %s in its place", v, c.Tool)
}
