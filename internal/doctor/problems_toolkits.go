package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archc/internal/fix"
	"archc/internal/toolkits"
	"archc/internal/ui"
)

// needs is what a toolkit has to build for, once an earlier fix has replaced PyTorch.
func (s Setup) needs() toolkits.Needs {
	needs := toolkits.Needs{Targets: s.Targets, Torch: s.Torch.CUDA, Release: s.torchRelease()}
	if next := s.nextTorch; next != nil {
		needs.Torch = next.CUDA
		if !next.Has(needs.Release) { // pip then takes the index's newest
			needs.Release = cmp.Or(next.Last, next.First)
		}
	}
	return needs
}

// takeABuild reports whether any of some problems can be fixed only by building something.
func takeABuild(problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool { return p.Fix.Rebuilds && !p.IsWarning })
}

// missingToolkitProblems takes a machine without any toolkit for healthy, unless the packages' problems take a build
// for which archc cannot fetch one.
func (s Setup) missingToolkitProblems(ofPackages []Problem) (problems []Problem) {
	p := Problem{Kind: InToolkit}
	if s.nvccErr != nil {
		bad := fix.Of(s.nvccErr)
		problems = append(problems, p.saying(BadNVCC, bad.Fix, "%s", bad.Text))
	}
	if len(s.Toolkits) == 0 && takeABuild(ofPackages) && !s.fetchesToolkit() {
		problems = append(problems, p.saying(NoToolkit, s.installToolkit(), "no CUDA toolkit is installed"))
	}
	return problems
}

// ToolkitProblems finds what is wrong with the known toolkits, and with the host compiler of the best. That weighs more
// where the packages' problems take a build, and archc cannot fetch what that needs.
func (s Setup) ToolkitProblems(ofPackages []Problem) (problems []Problem) {
	if len(s.Toolkits) == 0 {
		return nil
	}
	mustBuild := takeABuild(ofPackages) && !s.fetchesToolkit()
	isIdle := func(k toolkits.Toolkit) bool { return k.IsDependency && !mustBuild }
	first := s.Toolkits[0]
	i, found := s.needs().Choose(s.Toolkits)
	if !found {
		p := Problem{Kind: InToolkit, IsWarning: isIdle(first), IsCuredByRun: s.fetchesToolkit()}
		p = p.saying(NoFittingToolkit, s.installToolkit(), "no installed toolkit will do: %s", s.worstOf(first))
		return []Problem{p}
	}

	best := s.Toolkits[i]
	useBest := fix.Fix{Advice: "have builds take " + best.String(), Command: toolkits.Use(best.Toolkit)}
	if best.IsFetched {
		useBest = s.throughArchc("takes " + best.String())
	}
	switch p := (Problem{Kind: InToolkit, IsWarning: true}); {
	case s.emptyHome != "" && s.Torch.CUDA != 0:
		p.IsDoubtful = isIdle(best)
		p = p.saying(EmptyHome, useBest, "PyTorch's builds look for nvcc in CUDA_HOME, and %s has none", s.emptyHome)
		problems = append(problems, p)
	case i != 0:
		p.IsDoubtful = isIdle(first)
		p = p.saying(WrongDefault, useBest, "a build would take %s: %s", first.NVCC, s.worstOf(first))
		problems = append(problems, p)
	}

	p := Problem{Kind: InCompiler, IsWarning: isIdle(best), IsDoubtful: isIdle(best)}
	p.IsCuredByRun = s.fetchesFor(best.Version)
	oldestGCC := s.needs().OldestGCC()
	switch withOld, isOld := s.needs().WithOldGCC(best); {
	case isOld:
		p.IsWarning = !mustBuild // it still compiles what does not use PyTorch
		return append(problems, p.saying(GCCTooOld, s.newerGCCFix(best, oldestGCC), "%s", s.worstOf(withOld)))
	case !best.CanCompile():
		id, words := hostCompilerFault(best)
		p = p.saying(id, s.hostCompilerFix(best, oldestGCC), "%s", words)
		return append(problems, p.explainedBy(best.TrialErrors, "; "))
	}
	return problems
}

// worstOf says the worst that there is to say of a toolkit.
func (s Setup) worstOf(k toolkits.Toolkit) string {
	switch flaw, _ := s.needs().FlawOf(k.Toolkit); {
	case flaw.OtherTorch != 0:
		return fmt.Sprintf("%s does not go with a PyTorch for CUDA %s", k.Toolkit, flaw.OtherTorch)
	case flaw.Unreachable != nil:
		return flaw.Unreachable.Error()
	case k.CanCompile():
		return k.String() + " is too old for a target's own SASS"
	}
	_, words := hostCompilerFault(k)
	return words
}

// hostCompilerFault says why a toolkit cannot compile.
func hostCompilerFault(k toolkits.Toolkit) (id fix.ID, words string) {
	c := k.Compiler
	switch {
	case k.CompilerErr != nil:
		return NoHostCompiler, fmt.Sprintf("%s has no host compiler that works: %v", k.Toolkit, k.CompilerErr)
	case k.Refuses(c):
		return GCCTooNew, fmt.Sprintf("%s takes GCC up to %d, and %s is %s",
			k.Toolkit, k.Version.Info().GCC, c.Program, c.Version)
	}
	firstError, _, _ := strings.Cut(k.TrialErrors, "\n")
	return TrialFails, fmt.Sprintf("%s cannot compile a few plain lines with %s %s (%s)",
		k.Toolkit, c.Program, c.Version, ui.Clip(firstError, false))
}
