package doctor

import (
	"cmp"
	"fmt"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/text"
	"archc/internal/toolkits"
)

// toolkitToInstall is PyTorch's own CUDA version if that will do, and zero if no version will.
func (s Setup) toolkitToInstall() archdb.CUDA {
	if needs := s.needs(); needs.Torch != 0 {
		if _, isFlawed := needs.FlawOf(nvcc.Assumed(needs.Torch)); !isFlawed {
			return needs.Torch
		}
	}
	return archdb.ToolkitFor(s.Targets)
}

// fetchesFor reports whether `archc run` would fetch what is lacking for a build with a version of CUDA.
func (s Setup) fetchesFor(v archdb.CUDA) bool {
	return !s.isWindows && !s.isOffline && s.needs().CanFetchFor(v)
}

// fetchesToolkit reports whether `archc run` would fetch a toolkit if none will do.
func (s Setup) fetchesToolkit() bool {
	return !s.isWindows && !s.isOffline && !s.isNVCCNamed && s.needs().CanFetch()
}

// throughArchc is the fix of leaving the compilers to archc, which then does something.
func (s Setup) throughArchc(does string) fix.Fix {
	env := text.Command("archc", "env", "--target", cmp.Or(archdb.Names(s.Targets), "GPU"))
	return fix.Fix{
		Advice:  "build with `archc run`, which " + does + "; or do the same for all that this shell compiles",
		Command: fix.Shell(`eval "$(` + env + `)"`),
	}
}

func (s Setup) installToolkit() fix.Fix {
	version := s.toolkitToInstall()
	switch {
	case s.fetchesToolkit():
		return s.throughArchc("fetches a toolkit that will")
	case version == 0:
		return fix.Advise("no one toolkit builds for all of %s; build for them one at a time, with --target",
			text.List(s.Targets))
	case s.isWindows, toolkits.InstallCommand(version).IsZero(), !(toolkits.Needs{Targets: s.Targets}).CanFetch():
		return toolkits.FromNVIDIA("install it yourself", version)
	case s.isNVCCNamed:
		return fix.Fix{Advice: "fetch one, and name its bin/nvcc instead", Command: toolkits.InstallCommand(version)}
	}
	return fix.Fix{Advice: "fetch CUDA " + version.String(), Command: toolkits.InstallCommand(version)}
}

func (s Setup) newerGCCFix(k toolkits.Toolkit, oldestGCC int) fix.Fix {
	if k.NewerGCC >= oldestGCC {
		return useGCC(k.NewerGCC)
	}
	return s.installGCC(k, oldestGCC)
}

// hostCompilerFix never goes back to a GCC before the oldest that PyTorch takes.
func (s Setup) hostCompilerFix(k toolkits.Toolkit, oldestGCC int) fix.Fix {
	newestGCC := k.Version.Info().GCC
	isTaken := k.TrialErrors != "" && k.Compiler.GCC <= newestGCC
	switch {
	case k.CompilerErr != nil && s.fetchesFor(k.Version):
		return s.installGCC(k, newestGCC)
	case k.CompilerErr != nil:
		return fix.Advise("install g++, and unset CC and NVCC_CCBIN if they name a compiler that is not there")
	case isTaken && s.fetchesFor(k.Version):
		return s.throughArchc("looks for a toolkit and a GCC that work together")
	case isTaken:
		return fix.Advise("use a newer toolkit, or an older host compiler; " +
			"see that NVCC_APPEND_FLAGS and CPLUS_INCLUDE_PATH bring nothing in")
	case k.OlderGCC != 0 && k.OlderGCC >= oldestGCC:
		return useGCC(k.OlderGCC)
	}
	return s.installGCC(k, newestGCC)
}

func useGCC(major int) fix.Fix {
	return fix.Fix{Advice: fmt.Sprint("use GCC ", major), Command: toolkits.UseGCC(major)}
}

func (s Setup) installGCC(k toolkits.Toolkit, major int) fix.Fix {
	if s.fetchesFor(k.Version) {
		return s.throughArchc("fetches a GCC that suits")
	}
	advice := fmt.Sprintf("install GCC %d (apt install g++-%[1]d), and use it", major)
	return fix.Fix{Advice: advice, Command: toolkits.UseGCC(major)}
}
