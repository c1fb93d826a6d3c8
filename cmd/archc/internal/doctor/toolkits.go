package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"archc/archdb"
	"archc/archdb/text"
	"archc/cmd/archc/internal/setup"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
)

// unfit says why a toolkit cannot build for the targets and a PyTorch; it is empty if it can.
func (m *Machine) unfit(k Toolkit, torch archdb.CUDA) string {
	if torch != 0 && !k.Version.Matches(torch) {
		return fmt.Sprintf("%s does not go with a PyTorch for CUDA %s", k.Toolkit, torch)
	}
	for _, t := range m.Targets {
		if mismatch, _ := t.Mismatch(); mismatch != "" {
			t.Driver = archdb.Driver{} // the driver is a problem of its own
		}
		if _, err := rewrite.Reach(t, k.Toolkit); err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			return cause
		}
	}
	return ""
}

// fitting returns the first toolkit that fits, preferring one that has SASS for every target, and then one whose
// host compiler works; or nil.
func (m *Machine) fitting(torch archdb.CUDA) (best *Toolkit) {
	bestScore := -1
	for i := range m.Toolkits {
		k, score := &m.Toolkits[i], 2
		for _, t := range m.Targets {
			if code, _ := rewrite.Reach(t, k.Toolkit); code.Kind == archdb.PTX {
				score = 0
			}
		}
		if k.CanCompile() {
			score++
		}
		if score > bestScore && m.unfit(*k, torch) == "" {
			best, bestScore = k, score
		}
	}
	return best
}

func (m *Machine) toolkitProblems(chosen *Toolkit, torch archdb.CUDA, mustBuild bool) []Problem {
	var problems []Problem
	if m.NoNVCC != nil {
		cause, fix, _ := strings.Cut(m.NoNVCC.Error(), "\nfix: ")
		problems = append(problems, Problem{Kind: InToolkit, Message: cause, Fix: fix})
	}
	if chosen == nil {
		if len(m.Toolkits) > 0 || mustBuild {
			problems = append(problems, m.missingToolkit(torch))
		}
		return problems
	}
	if first := m.Toolkits[0]; chosen != &m.Toolkits[0] {
		why := cmp.Or(m.unfit(first, torch), compilerFault(first), first.String()+" is too old for a target's own SASS")
		problems = append(problems, Problem{
			Kind: InToolkit, Warning: true, Message: fmt.Sprintf("a build would take %s: %s", first.NVCC, why),
			Fix:     "have builds take " + chosen.String(),
			Command: fmt.Sprintf(`export CUDA_HOME=%s; export PATH="$CUDA_HOME/bin:$PATH"`, text.Quote(filepath.Dir(filepath.Dir(chosen.NVCC)))),
		})
	}
	if cause := compilerFault(*chosen); cause != "" {
		problems = append(problems, compilerProblem(*chosen, cause))
	}
	return problems
}

func (m *Machine) missingToolkit(torch archdb.CUDA) Problem {
	p := Problem{Kind: InToolkit, Message: "no CUDA toolkit is installed"}
	if len(m.Toolkits) > 0 {
		p.Message = "no installed toolkit will do: " + m.unfit(m.Toolkits[0], torch)
	}
	version := archdb.ToolkitFor(m.Targets)
	if torch != 0 && m.unfit(Toolkit{Toolkit: nvcc.Assumed(torch)}, torch) == "" {
		version = torch
	}
	if version == 0 {
		p.Fix = "no one toolkit builds for all of " + text.List(m.Targets) + "; build for them one at a time, with --target"
		return p
	}
	if p.Fix = "install CUDA " + version.String(); setup.OnConda(version) {
		p.Command = setup.InstallToolkit(version)
	} else {
		p.Fix = "install another: " + setup.InstallToolkit(version)
	}
	return p
}

// CanCompile reports whether the toolkit has a host compiler that it takes.
func (k Toolkit) CanCompile() bool { return compilerFault(k) == "" }

func compilerFault(k Toolkit) string {
	switch {
	case k.CompilerErr != nil:
		return fmt.Sprintf("%s has no host compiler that works: %v", k.Toolkit, k.CompilerErr)
	case k.Refuses(k.Compiler):
		return fmt.Sprintf("%s takes GCC up to %d, and %s is %s", k.Toolkit, k.Version.Info().GCC, k.Compiler.Program, k.Compiler.Version)
	}
	return ""
}

func compilerProblem(k Toolkit, cause string) Problem {
	major := cmp.Or(k.OlderGCC, k.Version.Info().GCC)
	p := Problem{Kind: InCompiler, Message: cause, Fix: fmt.Sprint("use GCC ", major), Command: UseGCC(fmt.Sprint(major))}
	switch {
	case k.CompilerErr != nil || major == 0:
		p.Fix, p.Command = "install g++, and unset CC and NVCC_CCBIN if they name a compiler that is not there", ""
	case k.OlderGCC == 0:
		p.Fix = fmt.Sprintf("install GCC %d (apt install g++-%[1]d), and use it", major)
	}
	return p
}

// UseGCC writes the line that makes builds, and nvcc in them, take one major version of GCC.
func UseGCC(major string) string {
	return fmt.Sprintf(`export CC=gcc-%s CXX=g++-%[1]s CUDAHOSTCXX=g++-%[1]s NVCC_APPEND_FLAGS="${NVCC_APPEND_FLAGS:-} -ccbin g++-%[1]s"`, major)
}
