package compiler

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
)

// Route is the way that a line takes through the shim, with the reason.
type Route = rewrite.Route

// route decides how to run a plan. For the pipeline, it also returns nvcc's steps.
func (s *Shim) route(ctx context.Context, plan *rewrite.Plan, scratch string) (Route, *pipeline.Graph) {
	line := plan.Line
	r := rewrite.Choose(rewrite.Facts{
		Line: line, HasTargets: true, Pipeline: s.Policy.Pipeline, NeedsPipeline: s.needsPipeline,
		HostLink:    plan.Unchanged != "" && len(line.Sources()) == 0,
		Cacheable:   s.launcher.Takes(line) && s.Policy.Fast != policy.FastCheck, // a hit would check nothing
		SpecialFile: hasSpecialFile(line), Wrapper: s.Toolkit.IsWrapped(),
	})
	if r.Way != rewrite.Pipeline {
		return r, nil
	}
	var printed bytes.Buffer
	status, err := s.call(ctx, line.Without(nvcc.Threads, nvcc.Verbose, nvcc.Time).With("--dryrun"), output{&printed, &printed}, scratch)
	if err != nil || !status.OK() {
		return rewrite.Because(rewrite.Refused), nil
	}
	steps := strings.ReplaceAll(printed.String(), s.tempFolder(line, scratch)+"/"+temporaryPrefix, scratch+"/"+temporaryPrefix)
	if !s.Toolkit.NeedsUniqueTemporaries() {
		steps = withoutProcessID(steps, scratch)
	}
	g, err := pipeline.Parse(steps)
	if err == nil && !line.Has(nvcc.Keep) && !g.Within(scratch) {
		err = errors.New("it puts its temporary files elsewhere")
	}
	if err != nil {
		r = rewrite.Because(rewrite.UnknownPlan)
		r.Why = err.Error()
		return r, nil
	}
	return r, g
}

// temporaryPrefix starts the name of each of nvcc's temporary files.
const temporaryPrefix = "tmpxft_"

// withoutProcessID gives the temporary files of nvcc's plan the same names in every run, as those end up in the object.
func withoutProcessID(plan, scratch string) string {
	const prefix, noID = temporaryPrefix, "00000000"
	_, rest, found := strings.Cut(plan, scratch+"/"+prefix)
	if !found || len(rest) < len(noID) {
		return plan
	}
	return strings.ReplaceAll(plan, prefix+rest[:len(noID)], prefix+noID)
}

// hasSpecialFile reports whether the pipeline would treat a file otherwise than nvcc: it reads each source several
// times at once, and renaming an output into place would replace a link or a device.
func hasSpecialFile(line *nvcc.Line) bool {
	isOutput := func(path string) bool {
		info, err := os.Lstat(path)
		return (err != nil || info.Mode().IsRegular()) && files.IsDir(filepath.Dir(path)) && files.Writable(filepath.Dir(path))
	}
	return hasSpecialSource(line) || !list.Every(slices.Concat(line.Outputs(), line.DependencyFiles()), isOutput)
}

func hasSpecialSource(line *nvcc.Line) bool {
	return slices.ContainsFunc(line.Sources(), func(path string) bool {
		info, err := os.Stat(line.Abs(path))
		return err != nil || !info.Mode().IsRegular()
	})
}
