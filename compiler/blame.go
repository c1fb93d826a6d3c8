package compiler

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/compiler/internal/probe"
	"archc/compiler/nvcc"
	"archc/compiler/process"
	"archc/compiler/rewrite"
	"archc/compiler/slots"
)

// inquiry compiles variants of a failed line, in silence and away from its outputs.
type inquiry struct {
	shim    *Shim
	plan    *rewrite.Plan
	scratch string
}

// blame finds out whether a line failed because of what archc added. If not, the user has seen nvcc's
// errors and gets the status that plain nvcc gives, which --threads turns into 255.
func (s *Shim) blame(ctx context.Context, plan *rewrite.Plan, status process.Status, scratch string) (process.Status, error) {
	readOnce := func(source string) bool { return source == "-" || strings.HasPrefix(source, "/dev/") }
	if plan.Line.Has(nvcc.Run) || slices.ContainsFunc(plan.Line.Sources(), readOnce) {
		return status, nil
	}
	if lease, err := s.budget().Acquire(ctx, slots.Want{CPUs: 1, Memory: 1 << 30}); err == nil {
		defer lease.Release()
	}
	status, err := inquiry{s, plan, scratch}.conclude(ctx)
	if stopped, ok := process.Interrupted(ctx); ok {
		process.Sweep(grace)
		return stopped, nil
	}
	return status, err
}

func (q inquiry) conclude(ctx context.Context) (process.Status, error) {
	kept, added := q.plan.Gencodes(rewrite.Kept), q.plan.Gencodes(rewrite.Added)
	var suspects []archdb.Arch
	for _, g := range added {
		suspects = append(suspects, g.Virtual)
	}
	suspects = slices.Compact(slices.SortedFunc(slices.Values(suspects), archdb.Arch.Compare))
	if len(suspects) == 0 {
		return q.unblamed(ctx, nil)
	}
	// First see whether the line builds without what was added: for its own architectures, or if it has none, for new ones.
	references := [][]nvcc.Gencode{kept}
	if capabilities := q.shim.Toolkit.Capabilities; len(kept) == 0 {
		references = [][]nvcc.Gencode{sass(suspects[len(suspects)-1]), sass(capabilities[len(capabilities)-1].Plain())}
	}
	var plain process.Status
	works := slices.IndexFunc(references, func(gencodes []nvcc.Gencode) bool {
		plain = q.try(ctx, q.plan.For(gencodes))
		return plain.OK()
	})
	if works < 0 {
		return plain, nil
	}
	for _, source := range q.plan.Line.Sources() {
		failing := list.Filter(suspects, func(a archdb.Arch) bool { return !q.compiles(ctx, source, a) })
		if len(failing) > 0 {
			return statusNo, q.accuse(source, failing, q.rule(ctx, source, suspects, failing, references[works]))
		}
	}
	return q.unblamed(ctx, fix.Advise("build for fewer targets; %s=1 turns archc off", DisableVariable).
		Errorf("this line builds without %s, which archc added", text.List(nvcc.Images(added))))
}

// unblamed ends an inquiry that found no one architecture at fault. If the whole line builds in the scratch
// folder, only its output could not be written, and nvcc has said so.
func (q inquiry) unblamed(ctx context.Context, ifItFails error) (process.Status, error) {
	if whole := q.try(ctx, q.plan.Line); !whole.OK() {
		return whole, ifItFails
	}
	return statusNo, nil
}

func sass(a archdb.Arch) []nvcc.Gencode { return []nvcc.Gencode{nvcc.Direct(a.As(archdb.SASS))} }

func (q inquiry) try(ctx context.Context, line *nvcc.Line) process.Status {
	dir, err := os.MkdirTemp(q.scratch, "")
	if err != nil {
		return statusBroken
	}
	line = line.Without(nvcc.Output, nvcc.OutputDir, nvcc.AlsoDepend, nvcc.DependencyFile, nvcc.Keep, nvcc.KeepDir, nvcc.Time)
	status, _ := q.shim.call(ctx, line.With("-odir", dir), output{}, dir)
	return status
}

// compiles tries the device code alone, which takes a fraction of the time.
func (q inquiry) compiles(ctx context.Context, source string, a archdb.Arch) bool {
	line := q.plan.For(sass(a)).Only(source)
	if line.Has(nvcc.DeviceC) {
		line = line.With("-rdc=true")
	}
	line = line.Without(nvcc.Compile, nvcc.DeviceC, nvcc.DeviceW, nvcc.DeviceLink, nvcc.Link, nvcc.Lib, nvcc.CUDAOutput, nvcc.Dependencies, nvcc.Fatbin)
	return q.try(ctx, line.With("-fatbin")).OK()
}

// rule writes the narrowest rule under which a source builds. Where only old architectures fail, it looks for
// the oldest that compiles, so that the rule stays right when targets are added.
func (q inquiry) rule(ctx context.Context, source string, suspects, failing []archdb.Arch, reference []nvcc.Gencode) policy.Rule {
	rule := policy.Rule{Match: policy.PatternFor(q.plan.Line.Abs(source), isProject)}
	compiles := func(a archdb.Arch) bool { return !slices.Contains(failing, a) }
	working := list.Filter(suspects, compiles)
	for _, g := range reference {
		working = append(working, g.Virtual.Plain())
	}
	working = slices.Compact(slices.SortedFunc(slices.Values(working), archdb.Arch.Compare))
	newestFailing := failing[len(failing)-1].Capability
	if working[0].Capability <= newestFailing {
		rule.Targets = list.Filter(working, compiles)
		rule.Keep = len(rule.Targets) == 0
		return rule
	}
	between := list.Filter(q.shim.Toolkit.Capabilities, func(cc archdb.Capability) bool {
		return newestFailing < cc && cc < working[0].Capability && cc.Info().Renamed == 0
	})
	between = append(between, working[0].Capability)
	oldest := sort.Search(len(between)-1, func(i int) bool { return q.compiles(ctx, source, between[i].Plain()) })
	rule.Min = between[oldest].Plain()
	return rule
}

func (q inquiry) accuse(source string, failing []archdb.Arch, rule policy.Rule) error {
	targets := list.Filter(q.shim.Policy.Targets, func(t archdb.Target) bool {
		code, _ := rewrite.Reach(t, q.shim.Toolkit)
		return slices.Contains(failing, code.Arch)
	})
	why := "as the PTX fallback"
	if len(targets) > 0 {
		why = "for the target " + text.List(targets)
	}
	remedy := fix.Fix{Advice: "make it compile there; or, to leave this file out there, add to " + q.shim.policyFile(), Rule: rule}
	return remedy.Errorf("%s does not compile for %s, which archc added %s", text.Printable(source), text.List(failing), why)
}

func (s *Shim) policyFile() string {
	if s.Policy.File == "" {
		return "a new " + policy.FileName + " in the folder that you run archc from"
	}
	return text.Printable(s.Policy.File)
}

// isProject reports whether a folder is the top of a project, whose name changes from one build to the next.
func isProject(dir string) bool {
	cwd, _ := os.Getwd()
	return dir == cwd || probe.IsProject(dir) || files.Exists(filepath.Join(dir, policy.FileName))
}
