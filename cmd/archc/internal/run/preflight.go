package run

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/host"
	"archc/archdb/text"
	"archc/cmd/archc/internal/report"
	"archc/cmd/archc/internal/setup"
	"archc/compiler/nvcc"
	"archc/plugins/cmake"
	"archc/plugins/project"
)

// Preflight refuses a build that is sure to be of no use, before it takes hours.
func (b *Build) Preflight(log report.Printer) error {
	targets := b.setup.Policy.Targets
	for _, name := range b.named() {
		if err := project.Supports(name, targets); err != nil {
			return err
		}
	}
	if err := b.checkTorch(); err != nil {
		return err
	}
	for _, t := range targets {
		if t.Host != "" && t.Host != host.CPU() && !b.mentions(string(t.Host)) {
			log.Message(fmt.Sprintf("warning: %s has an %s CPU, and this build is for %s: no cross compiler is named\n"+
				"fix: build on %s or cross-compile; for its device code alone, name %s", t.Name, t.Host, host.CPU(), t.Host, t.Arch))
		}
	}
	return nil
}

// mentions reports whether anything that chooses the host compiler names a CPU.
func (b *Build) mentions(cpu string) bool {
	places := slices.Clone(b.Command)
	for _, name := range []string{"CC", "CXX", "CUDAHOSTCXX", "NVCC_CCBIN", nvcc.PrependVariable, nvcc.AppendVariable, "CMAKE_ARGS", "CROSS_COMPILE", "CMAKE_TOOLCHAIN_FILE"} {
		places = append(places, os.Getenv(name))
	}
	for _, s := range b.steps {
		cache := cmake.ReadCache(s.Folder)
		places = append(places, cache["CMAKE_CXX_COMPILER"], cache["CMAKE_CUDA_HOST_COMPILER"], cache["CMAKE_AR"], cache["CMAKE_TOOLCHAIN_FILE"])
		places = append(append(places, s.Args...), s.Folder+"/Makefile")
	}
	return slices.ContainsFunc(places, func(place string) bool {
		content, _ := files.ReadRegular(place[strings.Index(place, "=")+1:], 1<<16) // a toolchain file, a cross file, a script
		return strings.Contains(place, cpu) || strings.Contains(string(content), cpu)
	})
}

var usesTorch = text.Pattern(`cpp_extension|(import|from) torch\b|find_package\(\s*Torch`)

// checkTorch refuses a toolkit that is not that of the PyTorch which the result will be loaded into.
func (b *Build) checkTorch() error {
	torch := b.python().Torch()
	if torch.CUDA == 0 || b.setup.Toolkit.Version.Matches(torch.CUDA) || !slices.ContainsFunc(b.steps, buildsForTorch) {
		return nil
	}
	fix := "install a matching toolkit and run this again: " + setup.InstallToolkit(torch.CUDA)
	if match, ok := setup.Matching(torch.CUDA); ok {
		fix = b.again([]string{"--nvcc", match.NVCC})
	}
	return fmt.Errorf("%s is %s, and PyTorch %s was built with CUDA %s: the result would not load\nfix: %s",
		text.Printable(b.setup.Toolkit.NVCC), b.setup.Toolkit, torch.Version, torch.CUDA, fix)
}

// buildsForTorch errs on the side of no: a project without PyTorch may use any toolkit, and the gate finds
// a clash afterwards.
func buildsForTorch(s project.Step) bool {
	recipes := strings.Join(append(text.Map(s.Local, project.Recipe), s.Args...), "\n")
	unread := !slices.ContainsFunc(s.Local, files.IsDir) && len(s.Named) > 0
	return !s.NoOutput && (usesTorch().MatchString(recipes) || unread && !s.Isolated && slices.ContainsFunc(s.Named, archdb.NeedsCUDA))
}
