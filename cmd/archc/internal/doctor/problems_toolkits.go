package doctor

import (
	"fmt"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/text"
	"archc/cmd/archc/internal/toolkits"
	"archc/compiler/nvcc"
)

// toolkitProblems takes a machine without any toolkit for healthy, unless something has to be built.
func (m *Machine) toolkitProblems(needs toolkits.Needs, mustBuild bool) []Problem {
	var problems []Problem
	if m.NoNVCC != nil {
		problems = append(problems, Problem{Kind: InToolkit, Cause: BadNVCC{m.NoNVCC}, Fix: fix.Of(m.NoNVCC).Fix})
	}
	if len(m.Toolkits) == 0 {
		if mustBuild {
			problems = append(problems, Problem{Kind: InToolkit, Cause: NoToolkit{}, Fix: installToolkit(needs)})
		}
		return problems
	}
	first := m.Toolkits[0]
	flaw, _ := needs.FlawOf(first.Toolkit)
	i, found := needs.Choose(m.Toolkits)
	if !found {
		return append(problems, Problem{Kind: InToolkit, Cause: NoFittingToolkit{first, flaw}, Fix: installToolkit(needs)})
	}
	best := m.Toolkits[i]
	if i != 0 {
		use := fix.Fix{Advice: "have builds take " + best.String(), Command: toolkits.Use(best.Toolkit)}
		problems = append(problems, Problem{Kind: InToolkit, Warning: true, Cause: WrongDefault{first, flaw}, Fix: use})
	}
	if !best.CanCompile() {
		problems = append(problems, Problem{Kind: InCompiler, Cause: BadCompiler{best}, Fix: mendCompiler(best)})
	}
	return problems
}

func installToolkit(needs toolkits.Needs) fix.Fix {
	version := archdb.ToolkitFor(needs.Targets)
	if needs.Torch != 0 {
		if _, flawed := needs.FlawOf(nvcc.Assumed(needs.Torch)); !flawed {
			version = needs.Torch
		}
	}
	switch {
	case version == 0:
		return fix.Advise("no one toolkit builds for all of %s; build for them one at a time, with --target", text.List(needs.Targets))
	case toolkits.InstallCommand(version).IsZero():
		return toolkits.Install("install another", version)
	}
	return toolkits.Install("install CUDA "+version.String(), version)
}

func mendCompiler(k toolkits.Toolkit) fix.Fix {
	newest := k.Version.Info().GCC
	switch {
	case k.CompilerErr != nil:
		return fix.Advise("install g++, and unset CC and NVCC_CCBIN if they name a compiler that is not there")
	case k.OlderGCC != 0:
		return fix.Fix{Advice: fmt.Sprint("use GCC ", k.OlderGCC), Command: toolkits.UseGCC(k.OlderGCC)}
	}
	return fix.Fix{Advice: fmt.Sprintf("install GCC %d (apt install g++-%[1]d), and use it", newest), Command: toolkits.UseGCC(newest)}
}
