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
	"archc/internal/verdict"
)

// CompilerProblems finds the run-time compilers that make nothing which some target loads. It leaves out the compilers
// of the packages that an earlier fix replaces.
func (s Setup) CompilerProblems(compilers ...Compiler) (problems []Problem) {
	for _, c := range compilers {
		why, fails := c.failsOn(s.Targets)
		if !fails || s.isReplaced(cmp.Or(c.User, "torch")) {
			continue
		}
		name := fmt.Sprintf("%s %s", c.Tool, c.Version)
		if c.Path != "" {
			name += " (" + s.short(c.Path) + ")"
		}
		mayBeUnused := c.User == "" || c.User == "numba" // most who have Numba use it for the CPU
		p := Problem{Kind: InRunTime, Package: c.User, IsWarning: mayBeUnused}
		problems = append(problems, p.saying(CompilerFails, s.compilerFix(c),
			"%s compiles kernels at run time with %s, %s", cmp.Or(c.User, "a package here"), name, why))
	}
	return problems
}

// short writes a path from the current folder, if it is under that folder.
func (s Setup) short(path string) string { return strings.TrimPrefix(path, s.workDir) }

// isJudgedApart reports whether a compiler may get a problem of its own. An NVRTC of no known user gets none where a
// package's findings already show its fault.
func (m *Machine) isJudgedApart(c Compiler) bool {
	return c.User != "" || !slices.ContainsFunc(m.Packages, func(p *Package) bool {
		return slices.ContainsFunc(m.failures(p), hasReason(verdict.RunTime))
	})
}

// targetsAmong lists the targets that the compiler is used for. DriverProblems has those with the wrong driver.
func (c Compiler) targetsAmong(all []archdb.Target) []archdb.Target {
	return list.Filter(all, func(t archdb.Target) bool {
		mismatch, _ := t.Mismatch()
		isTooNew := c.to != 0 && t.Arch.Capability > c.to
		return mismatch == "" && t.Arch.Capability >= c.from && !isTooNew
	})
}

// failsOn says why the compiler makes nothing that loads on some of the targets, in a clause that follows its name.
func (c Compiler) failsOn(targets []archdb.Target) (why string, fails bool) {
	if c.Version == 0 {
		return "", false
	}
	targets = c.targetsAmong(targets)
	if unbuilt := list.Filter(targets, c.cannotBuild); len(unbuilt) > 0 {
		arch := unbuilt[0].Arch.Plain()
		builtBy := cmp.Or(arch.BuiltBy(), "a newer one")
		return fmt.Sprintf("which cannot build for %s: %s takes %s", text.List(unbuilt), arch, builtBy), true
	}
	need := archdb.NeedOfToolkit(c.Version)
	if c.Tool == NVVM && c.Version.Known() {
		need = archdb.NeedOfPTX(c.Version.Info().ISA)
	}
	for _, t := range targets {
		if t.Assumed().Meets(need) == archdb.No {
			return fmt.Sprintf("whose code needs %s, and %s has %s", t.Describe(need), t.Name, t.Assumed()), true
		}
	}
	return "", false
}

// cannotBuild reports whether the compiler refuses what its user asks for on a GPU. Triton asks for that very
// architecture. CuPy asks for SASS of the newest architecture that is no newer than the GPU, and Numba for its PTX.
func (c Compiler) cannotBuild(t archdb.Target) bool {
	if c.Version.Builds(t.Arch.Plain()) != archdb.No {
		return false
	}
	kind := archdb.SASS
	if c.Tool == NVVM {
		kind = archdb.PTX
	}
	runsThere := func(older archdb.Capability) bool { return t.Takes(older.Plain().As(kind)) == archdb.Yes }
	return c.Tool == PTXAS || !slices.ContainsFunc(nvcc.Assumed(c.Version).Capabilities, runsThere)
}

// compilerFix points a compiler's user at an installed toolkit that would do, or else installs another version.
func (s Setup) compilerFix(c Compiler) fix.Fix {
	for _, k := range s.Toolkits {
		other := c
		other.Version = k.Version
		if _, fails := other.failsOn(s.Targets); fails || c.variable == "" {
			continue
		}
		bin := filepath.Dir(k.NVCC)
		value := filepath.Join(bin, "ptxas")
		if c.Tool == NVVM {
			value = filepath.Dir(bin)
		}
		export := fix.Shell("export " + c.variable + "=" + text.Quote(value))
		return fix.Fix{Advice: "have it take " + k.String() + "'s", Command: export}
	}
	return s.installCompiler(c)
}

func (s Setup) installCompiler(c Compiler) fix.Fix {
	targets := c.targetsAmong(s.Targets)
	v := archdb.ToolkitFor(targets)
	switch {
	case v == 0:
		return fix.Advise("no one version serves all of %s; use an environment for each", text.List(targets))
	case s.isInConda(c.Path) && !strings.Contains(c.Path, "-packages/"):
		move := s.conda.Install("cuda-version=" + v.String())
		return fix.Fix{Advice: "move the environment to CUDA " + v.String(), Command: move}
	case c.Tool == PTXAS:
		return fix.Advise("install CUDA %s and set %s to its ptxas; "+
			"or install a newer Triton, with the PyTorch that brings it", v, c.variable)
	case c.variable != "":
		return fix.Advise("install CUDA %s, and set %s to it", v, c.variable)
	case v.Major() != c.Version.Major():
		return fix.Advise("install the build of %s for CUDA %d, with CUDA %s's %s",
			cmp.Or(c.User, "what uses it"), v.Major(), v, c.Tool)
	case strings.Contains(c.Path, "-packages/nvidia/") && v.Major() == 12:
		install := s.install(wheelsOfCUDA12[c.Tool] + "==" + v.String() + ".*")
		return fix.Fix{Advice: fmt.Sprintf("install %s %s", c.Tool, v), Command: install}
	}
	return fix.Advise("install CUDA %s's %s in its place", v, c.Tool)
}

var wheelsOfCUDA12 = map[Tool]string{NVRTC: "nvidia-cuda-nvrtc-cu12", NVVM: "nvidia-cuda-nvcc-cu12"}

// isInConda reports whether a path lies in a conda environment that a fix can install into.
func (s Setup) isInConda(path string) bool {
	return len(s.conda.Channels) > 0 && strings.HasPrefix(path, s.conda.Prefix+"/")
}
