package main

// This file chooses the targets of a first policy, and writes it.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
	"archc/plugins/projects"
)

// writeStarter makes a policy file at path, which must be new. Its targets are those of the flags and of the code under
// from; with neither, this machine's GPUs and those in PyTorch's variable.
func writeStarter(path string, flags policy.Layer, from string) (policy.Starter, error) {
	isThere := fix.Advise("edit it, or move it away first").
		Errorf("%s is there already, and was left as it is", text.Printable(path))
	if _, err := os.Lstat(path); err == nil {
		return policy.Starter{}, isThere
	}
	s, err := choose(flags, from)
	if err != nil {
		return s, err
	}
	err = files.Create(path, s.Encode())
	if errors.Is(err, fs.ErrExist) {
		return s, isThere
	}
	if err != nil {
		return s, fix.Advise("run this in a folder that you can write to").
			Errorf("cannot write the policy: %s", text.Printable(err.Error()))
	}
	return s, nil
}

// source is somewhere that targets come from.
type source struct {
	origin  string
	targets []archdb.Target
	ptx     []archdb.Arch
}

func choose(flags policy.Layer, from string) (policy.Starter, error) {
	p, err := policy.Load(policy.Sources{File: policy.NoFile, Flags: flags})
	if err != nil {
		return policy.Starter{}, err
	}
	sources := []source{{origin: p.Origin(policy.KeyTargets), targets: p.Targets}}
	switch {
	case from != "":
		codes, err := codesUnder(from)
		if err != nil {
			return policy.Starter{}, fix.Advise("give --from a library, program or wheel that has CUDA kernels").
				Errorf("%s", text.Printable(err.Error()))
		}
		sources = append(sources, fromCodes(from, codes))
	case len(p.Targets) == 0:
		local, _ := host.GPUs()
		listed, err := fromTorchList(os.Getenv(projects.TorchList))
		if err != nil {
			return policy.Starter{}, fmt.Errorf("%s: %w", projects.TorchList, err)
		}
		sources = append(sources, source{origin: "this machine's GPUs", targets: local}, listed)
	}
	s := join(sources)
	if len(s.Targets) == 0 {
		return s, fix.Advise("name them: archc init --target t4,h100; `archc gpus` lists the names").
			Errorf("no targets: no GPU is visible, and %s is not set", projects.TorchList)
	}
	s.Targets = p.WithDriver(s.Targets)
	return s, nil
}

// join leaves out a source's targets whose architecture an earlier source has.
func join(sources []source) policy.Starter {
	var s policy.Starter
	var origins []string
	for _, from := range sources {
		isNew := func(t archdb.Target) bool {
			return !slices.ContainsFunc(s.Targets, func(known archdb.Target) bool { return known.Arch == t.Arch })
		}
		s.Targets = append(s.Targets, list.Filter(from.targets, isNew)...)
		s.PTX = append(s.PTX, from.ptx...)
		if len(from.targets) > 0 {
			origins = append(origins, from.origin)
		}
	}
	s.Origin = strings.Join(origins, " and ")
	return s
}
