package run

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/buildenv"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/toolkits"
	"archc/plugins"
	"archc/plugins/projects"
)

// Preflight refuses a build that is sure to be of no use, before it takes hours.
func (b *Build) Preflight() error {
	if err := b.keepFoldersToolkit(); err != nil {
		return err
	}
	targets := b.setup.Policy.Targets
	for _, s := range b.steps {
		for _, name := range s.Named {
			if err := projects.Supports(name, targets); err != nil {
				return err
			}
		}
	}
	if err := b.checkTorch(); err != nil {
		return err
	}
	for _, t := range targets {
		if t.Host != "" && t.Host != host.CPU() && !b.mentions(t.Host) {
			b.Log.Warning(fix.Problem{
				Text: fmt.Sprintf("%s has an %s CPU, and this build is for %s: no cross compiler is named",
					t.Name, t.Host, host.CPU()),
				Fix: fix.Advise("build on %s or cross-compile; for its device code alone, name %s", t.Host, t.Arch),
			})
		}
	}
	return nil
}

// mentions reports whether anything that chooses the host compiler names a CPU.
func (b *Build) mentions(cpu archdb.CPU) bool {
	variables := []string{"CC", "CXX", "NVCC_CCBIN", nvcc.PrependVariable, nvcc.AppendVariable}
	variables = append(variables, plugins.AllVariables().HostTools...)
	settings := slices.Concat(b.Command, list.Map(variables, os.Getenv))
	for _, s := range b.steps {
		settings = append(settings, s.Args...)
		if s.Folder == "" {
			continue
		}
		for _, f := range plugins.Folders(s.Folder) {
			settings = append(settings, f.HostTools...)
		}
	}
	return slices.ContainsFunc(settings, func(setting string) bool {
		path := setting // it may name a toolchain file, a cross file or a script
		if _, value, ok := strings.Cut(setting, "="); ok {
			path = value
		}
		content, _ := files.ReadRegular(path, 1<<16)
		return strings.Contains(setting, string(cpu)) || strings.Contains(string(content), string(cpu))
	})
}

// checkTorch refuses a toolkit that is not that of the PyTorch which the result will be loaded into.
func (b *Build) checkTorch() error {
	torch, toolkit := b.python.Torch(), b.setup.Toolkit
	if torch.CUDA == 0 || toolkit.Version.Matches(torch.CUDA) || !buildenv.PurposeOf(b.steps).ForTorch {
		return nil
	}
	other := toolkits.FromNVIDIA("install a matching toolkit", torch.CUDA)
	switch needs := (toolkits.Needs{Targets: b.setup.Required(), Torch: torch.CUDA}); {
	case b.setup.Policy.NVCC != "":
		other = fix.Advise("name no nvcc, by flag, key or variable, and archc looks for one that matches")
	case needs.CanFetch():
		other = fix.Fix{Advice: "fetch a matching toolkit", Command: toolkits.InstallCommand(torch.CUDA)}
	}
	return other.Errorf("%s is %s, and PyTorch %s was built with CUDA %s: the result would not load",
		text.Printable(toolkit.NVCC), toolkit, torch.Version, torch.CUDA)
}
