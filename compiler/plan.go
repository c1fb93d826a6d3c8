package compiler

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/policy"
)

// Plan decides what to run for a line: one call of nvcc, or several where the line has to be split. Objects
// between those go under scratch.
func (s *Shim) Plan(line *nvcc.Line, scratch string) ([]*rewrite.Plan, error) {
	return s.plan(context.Background(), line, scratch)
}

func (s *Shim) plan(ctx context.Context, line *nvcc.Line, scratch string) ([]*rewrite.Plan, error) {
	in := s.input(line)
	lines := []*nvcc.Line{line}
	if rewrite.Splits(in) {
		lines = line.Split(scratch)
	}
	return s.planEach(ctx, in, lines)
}

// planEach plans the lines that together do what the input's line does.
func (s *Shim) planEach(ctx context.Context, in rewrite.Input, lines []*nvcc.Line) ([]*rewrite.Plan, error) {
	var plans []*rewrite.Plan
	var compiled []rewrite.Object
	for _, l := range lines {
		in.Line, in.Objects = l, nil
		if _, isUntouched := rewrite.Untouched(l); l.DeviceLinks() && !isUntouched {
			in.Objects = append(s.objects(l), compiled...)
		}
		plan, err := rewrite.Make(in)
		if err == nil {
			plan, err = s.keepingHostSide(ctx, plan)
		}
		if err != nil {
			return nil, err
		}
		if sources := l.Sources(); len(sources) == 1 && l.IsRelocatable() {
			codes := nvcc.Images(plan.Gencodes(rewrite.Kept, rewrite.Added))
			compiled = append(compiled, rewrite.Object{Name: sources[0], Source: policy.SourceAt(plan.Place(sources[0])), Codes: codes})
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

// input gathers all that a line's plan depends on, but for the objects that it links.
func (s *Shim) input(line *nvcc.Line) rewrite.Input { return s.inputWith(line, s.Exports) }

func (s *Shim) inputWith(line *nvcc.Line, exports rewrite.Exports) rewrite.Input {
	in := rewrite.Input{Line: line, Policy: s.Policy, Toolkit: s.Toolkit, Exports: exports, Places: rewrite.Places{}}
	if _, isUntouched := rewrite.Untouched(line); !isUntouched && line.Last(nvcc.Architecture) == "native" {
		in.Native = s.native()
	}
	for _, source := range list.Map(line.Sources(), line.Abs) {
		in.Places[source] = s.Policy.Locate(source, line.Dir)
	}
	if len(exports) > 0 {
		in.Recipe = s.recipeFor(line, in.Places)
	}
	return in
}

// recipeFor returns the build files of the project that a line runs in, and of that which holds its first source.
func (s *Shim) recipeFor(line *nvcc.Line, places rewrite.Places) string {
	around := []policy.Place{s.Policy.Around(line.Dir)}
	if sources := line.Sources(); len(sources) > 0 {
		around = append(around, places.Of(line, sources[0]))
	}
	var folders []string
	for _, p := range around {
		folders = append(folders, p.BuiltFrom()...)
	}
	return strings.Join(list.Map(list.Distinct(folders), policy.Recipe), "\n")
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
