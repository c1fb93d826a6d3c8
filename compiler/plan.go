package compiler

import (
	"path/filepath"
	"strings"

	"archc/archdb"
	"archc/archdb/host"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
)

// Plan decides what to run for a line: one call of nvcc, or several where the line has to be split. Objects
// between those go under scratch.
func (s *Shim) Plan(line *nvcc.Line, scratch string) ([]*rewrite.Plan, error) {
	in := rewrite.Input{Line: line, Policy: s.Policy, Toolkit: s.Toolkit, Exports: s.Exports}
	if rewrite.Untouched(line) == "" && line.Last(nvcc.Architecture) == "native" {
		in.Native = s.native()
	}
	lines := []*nvcc.Line{line}
	if rewrite.Splits(line, s.Policy) {
		lines = line.Split(scratch)
	}
	var plans []*rewrite.Plan
	var compiled []rewrite.Object
	for _, l := range lines {
		in.Line, in.Objects = l, nil
		if l.DeviceLinks() && rewrite.Untouched(l) == "" {
			in.Objects = append(s.objects(l), compiled...)
		}
		plan, err := rewrite.Make(in)
		if err != nil {
			return nil, err
		}
		if sources := l.Sources(); len(sources) == 1 && (l.Last(nvcc.Relocatable) == "true" || l.Has(nvcc.LinkTimeOpt)) {
			codes := nvcc.Images(plan.Gencodes(rewrite.Kept, rewrite.Added))
			compiled = append(compiled, rewrite.Object{Name: sources[0], Source: l.Abs(sources[0]), Codes: codes})
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

// native lists the GPUs that -arch=native stands for, asking the program that nvcc asks.
func (s *Shim) native() []archdb.Capability {
	var targets []archdb.Target
	if out, err := host.Ask(filepath.Join(filepath.Dir(s.Toolkit.NVCC), "__nvcc_device_query")); err == nil {
		targets, _ = archdb.ParseTargets([]string{strings.TrimSpace(out)}, nil)
	}
	if len(targets) == 0 {
		targets, _ = host.GPUs()
	}
	capabilities := make([]archdb.Capability, len(targets))
	for i, t := range targets {
		capabilities[i] = t.Arch.Capability
	}
	return capabilities
}
