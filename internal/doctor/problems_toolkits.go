package doctor

import (
	"fmt"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/text"
	"archc/internal/toolkits"
)

// toolkitProblems takes a machine without any toolkit for healthy, unless something has to be built.
func (m *Machine) toolkitProblems(needs toolkits.Needs, mustBuild bool) []Problem {
	var problems []Problem
	if m.NoNVCC != nil {
		problems = append(problems, Problem{Kind: InToolkit, Cause: BadNVCC{m.NoNVCC}, Fix: fix.Of(m.NoNVCC).Fix})
	}
	if len(m.Toolkits) == 0 {
		if mustBuild && !m.IsFromLog {
			problems = append(problems, Problem{Kind: InToolkit, Cause: NoToolkit{}, Fix: installToolkit(needs)})
		}
		return problems
	}
	first := m.Toolkits[0]
	isIdle := func(k toolkits.Toolkit) bool { return k.IsDependency && !mustBuild }
	flaw, _ := needs.FlawOf(first.Toolkit)
	i, found := needs.Choose(m.Toolkits)
	if !found {
		return append(problems, Problem{Kind: InToolkit, Warning: isIdle(first), Cause: NoFittingToolkit{first, flaw}, Fix: installToolkit(needs)})
	}
	best := m.Toolkits[i]
	use := fix.Fix{Advice: "have builds take " + best.String(), Command: toolkits.Use(best.Toolkit)}
	if m.EmptyHome != "" && m.Torch.CUDA != 0 {
		problems = append(problems, Problem{Kind: InToolkit, Warning: true, IsDoubtful: isIdle(best), Cause: EmptyHome{m.EmptyHome}, Fix: use})
	} else if i != 0 {
		problems = append(problems, Problem{Kind: InToolkit, Warning: true, IsDoubtful: isIdle(first), Cause: WrongDefault{first, flaw}, Fix: use})
	}
	if old, isOld := needs.WithOldGCC(best); isOld { // it still compiles what does not use PyTorch
		problems = append(problems, Problem{
			Kind: InCompiler, Warning: !mustBuild, IsDoubtful: isIdle(best),
			Cause: BadCompiler{Toolkit: old}, Fix: useNewerGCC(best, needs.OldestGCC()),
		})
	} else if !best.CanCompile() {
		why, remedy := known(best.Clash, mendCompiler(best, needs.OldestGCC()))
		problems = append(problems, Problem{Kind: InCompiler, Warning: isIdle(best), IsDoubtful: isIdle(best), Cause: BadCompiler{best, why}, Fix: remedy})
	}
	return problems
}

// toolkitToInstall is PyTorch's own version if that will do, and zero if none will.
func toolkitToInstall(needs toolkits.Needs) archdb.CUDA {
	if needs.Torch != 0 {
		if _, flawed := needs.FlawOf(nvcc.Assumed(needs.Torch)); !flawed {
			return needs.Torch
		}
	}
	return archdb.ToolkitFor(needs.Targets)
}

func installToolkit(needs toolkits.Needs) fix.Fix {
	switch version := toolkitToInstall(needs); {
	case version == 0:
		return fix.Advise("no one toolkit builds for all of %s; build for them one at a time, with --target", text.List(needs.Targets))
	case toolkits.InstallCommand(version).IsZero():
		return toolkits.Install("install another", version)
	default:
		return toolkits.Install("install CUDA "+version.String(), version)
	}
}

func useNewerGCC(k toolkits.Toolkit, oldest int) fix.Fix {
	if k.NewerGCC >= oldest {
		return useGCC(k.NewerGCC)
	}
	return installGCC(oldest)
}

// mendCompiler never goes back to a GCC before the oldest that PyTorch takes.
func mendCompiler(k toolkits.Toolkit, oldest int) fix.Fix {
	newest := k.Version.Info().GCC
	switch {
	case k.CompilerErr != nil:
		return fix.Advise("install g++, and unset CC and NVCC_CCBIN if they name a compiler that is not there")
	case k.Clash != "" && k.Compiler.GCC <= newest:
		return fix.Advise("use a newer toolkit, or an older host compiler; see that NVCC_APPEND_FLAGS and CPLUS_INCLUDE_PATH bring nothing in")
	case k.OlderGCC != 0 && k.OlderGCC >= oldest:
		return useGCC(k.OlderGCC)
	}
	return installGCC(newest)
}

func useGCC(major int) fix.Fix {
	return fix.Fix{Advice: fmt.Sprint("use GCC ", major), Command: toolkits.UseGCC(major)}
}

func installGCC(major int) fix.Fix {
	advice := fmt.Sprintf("install GCC %d (apt install g++-%[1]d), and use it", major)
	return fix.Fix{Advice: advice, Command: toolkits.UseGCC(major)}
}
