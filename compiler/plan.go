package compiler

import (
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

// makePlans decides what to run for a line: one call of nvcc, or several where the line has to be split. The objects
// that pass between those calls go under objectsDir.
func (c call) makePlans(line *nvcc.Line, objectsDir string) ([]*rewrite.Plan, error) {
	in := c.planInput(line)
	if rewrite.MustSplit(in) {
		return c.planEach(in, line.Split(objectsDir)...)
	}
	return c.planEach(in, line)
}

// planEach plans the lines that together do what the input's line does.
func (c call) planEach(in rewrite.Input, lines ...*nvcc.Line) ([]*rewrite.Plan, error) {
	var plans []*rewrite.Plan
	var compiled []rewrite.Object // by earlier lines, for a device link at the end
	for _, line := range lines {
		in.Line = line
		in.Objects = nil
		if line.DeviceLinks() && isRewritten(line) {
			in.Objects = append(c.objects(line), compiled...)
		}
		plan, err := rewrite.Make(in)
		if err == nil {
			plan, err = c.keepingHostSide(plan)
		}
		if err != nil {
			return nil, err
		}
		if sources := line.Sources(); len(sources) == 1 && line.IsRelocatable() {
			compiled = append(compiled, rewrite.Object{
				Name: sources[0], Source: plan.Place(sources[0]), Codes: nvcc.Images(built(plan)),
			})
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

func isRewritten(line *nvcc.Line) bool {
	_, isUntouched := rewrite.UntouchedRoute(line)
	return !isUntouched
}

// planInput gathers all that a line's plan depends on, except the objects that it links.
func (s Shim) planInput(line *nvcc.Line) rewrite.Input {
	in := rewrite.Input{Line: line, Policy: s.Policy, Toolkit: s.Toolkit, Exports: s.Exports, Places: rewrite.Places{}}
	if line.Last(nvcc.Architecture) == "native" && isRewritten(line) {
		in.Native = nativeGPUs(s.Toolkit)
	}
	for _, source := range list.Map(line.Sources(), line.Abs) {
		in.Places[source] = s.Policy.Locate(source, line.Dir)
	}
	if len(s.Exports) > 0 {
		// The build files of two projects count: the one that the line runs in, and the one with its first source.
		folders := s.Policy.Around(line.Dir).BuiltFrom()
		if sources := line.Sources(); len(sources) > 0 {
			folders = slices.Concat(folders, in.Places.Of(line, sources[0]).BuiltFrom())
		}
		in.Recipe = strings.Join(list.Map(list.Distinct(folders), policy.Recipe), "\n")
	}
	return in
}

// keepingHostSide plans a line again if prune has dropped an architecture whose kernels the host side needs.
func (c call) keepingHostSide(plan *rewrite.Plan) (*rewrite.Plan, error) {
	switch {
	case plan.PrunedHost.Capability == 0:
	case usesPipe(plan.Line): // the source can be read only once
	case slices.Contains(plan.Line.Sources(), "-") && c.savedStdin == "": // nor can standard input, unless it is saved
	case attempt{call: c, plan: plan}.declaresAlike(plan.PrunedHost, plan.Host()):
	default:
		return plan.Replan(func(in *rewrite.Input) { in.NeedsOwnHost = true })
	}
	return plan, nil
}

// nativeGPUs lists the GPUs that -arch=native stands for, asking the program that nvcc asks.
func nativeGPUs(toolkit nvcc.Toolkit) []archdb.Capability {
	var targets []archdb.Target
	if out, err := host.Await(nil, filepath.Join(filepath.Dir(toolkit.NVCC), "__nvcc_device_query")); err == nil {
		targets, _ = archdb.ParseTargets([]string{strings.TrimSpace(out)}, nil)
	}
	if len(targets) == 0 {
		targets, _ = host.GPUs()
	}
	return list.Map(targets, func(t archdb.Target) archdb.Capability { return t.Arch.Capability })
}
