package compiler

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/host"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
)

// Plan decides what to run for a line: one call of nvcc, or several where the line has to be split. Objects
// between those go under scratch.
func (s *Shim) Plan(line *nvcc.Line, scratch string) ([]*rewrite.Plan, error) {
	return s.plan(context.Background(), line, scratch)
}

func (s *Shim) plan(ctx context.Context, line *nvcc.Line, scratch string) ([]*rewrite.Plan, error) {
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
		if err == nil {
			plan, err = s.keepingHostSide(ctx, plan)
		}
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

// keepingHostSide plans a line again if prune has dropped an architecture whose kernels the host side needs.
func (s *Shim) keepingHostSide(ctx context.Context, plan *rewrite.Plan) (*rewrite.Plan, error) {
	if plan.PrunedHost.Capability == 0 || usesPipe(plan.Line) || slices.Contains(plan.Line.Sources(), "-") && s.savedStdin == "" {
		return plan, nil
	}
	if (trial{shim: s, plan: plan}).declaresAlike(ctx, plan.PrunedHost, plan.Host()) {
		return plan, nil
	}
	return plan.With(func(in *rewrite.Input) { in.NeedsOwnHost = true })
}

// native lists the GPUs that -arch=native stands for, asking the program that nvcc asks.
func (s *Shim) native() []archdb.Capability {
	var targets []archdb.Target
	if out, err := host.Await(nil, filepath.Join(filepath.Dir(s.Toolkit.NVCC), "__nvcc_device_query")); err == nil {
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
