package compiler

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"archc/archdb"
	"archc/compiler/loss"
	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/rewrite"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/process"
	"archc/internal/text"
)

// No kernel may lose its work on an added architecture. The pipeline has every architecture's PTX, so it compares and
// edits that on the way. Any other route compares first, and if it finds a loss, the line goes to the pipeline after all.

var errPlanChanges = errors.New("the line has to be planned again")

// review returns the pipeline's review of a plan. It sets lost if that ends the compile.
func (s *Shim) review(plan *rewrite.Plan, scratch string, lost *[]lostWork) pipeline.Review {
	var review pipeline.Review
	for _, added := range plan.Comparison.Added {
		review.Of = append(review.Of, added.Arch)
	}
	review.Revise = func(ctx context.Context, made map[archdb.Arch]pipeline.DeviceFiles) (map[archdb.Arch]string, error) {
		c := trial{s, plan, scratch}.comparer(plan.Line.Sources()[0], made)
		found := c.findLostWork(ctx)
		if slices.ContainsFunc(found, lostWork.changesPlan) {
			*lost = found
			return nil, errPlanChanges
		}
		return c.edited(found), ctx.Err()
	}
	return review
}

// HealthyFolder, in the cache, has an empty file for each source that was compiled only to be compared, and lost nothing.
// Without that, every hit of an sccache would cost a compile.
const HealthyFolder = "healthy"

// compareFirst looks for lost work in a line that the pipeline does not run.
func (s *Shim) compareFirst(ctx context.Context, plan *rewrite.Plan, scratch string) []lostWork {
	if len(plan.Comparison.Added) == 0 || usesPipe(plan.Line) {
		return nil
	}
	var found []lostWork
	for _, source := range plan.Line.Sources() {
		c := trial{s, plan, scratch}.comparer(source, nil)
		note := c.healthyNote(ctx)
		if files.Exists(note) {
			files.Touch(note)
			continue
		}
		lost := c.findLostWork(ctx)
		if len(lost) == 0 && len(c.modules) > 0 && c.compiledAll() && note != "" {
			_ = files.Write(note, nil, 0o644) // else it is compared again
		}
		found = append(found, lost...)
	}
	return found
}

// healthyNote preprocesses the source for its architectures, side by side, and returns a path that stands for all that
// the comparison depends on.
func (c *comparer) healthyNote(ctx context.Context) string {
	archs := involved(c.plan.Comparison)
	var all sync.WaitGroup
	for _, a := range archs {
		all.Go(func() { c.texts.of(ctx, a) })
	}
	all.Wait()
	flags := c.plan.Line.Only(c.source).Without(nvcc.Output, nvcc.KeepDir, nvcc.DependencyFile, nvcc.DependencyName)
	parts := append(flags.Words(), c.shim.Toolkit.Build, comparisonKey(c.plan.Comparison))
	for _, a := range archs {
		parts = append(parts, fmt.Sprintf("%x", c.texts.of(ctx, a).whole))
	}
	dir, err := files.Cache(HealthyFolder)
	if err != nil {
		return ""
	}
	return filepath.Join(dir, files.Key(parts...))
}

func (c *comparer) compiledAll() bool {
	return !slices.Contains(slices.Collect(maps.Values(c.modules)), nil)
}

// comparisonKey goes into the key of a cache. The same line can compile to other code if other architectures of it count
// as added, or under another archc.
func comparisonKey(c rewrite.Comparison) string {
	if len(c.Added) == 0 {
		return ""
	}
	return fmt.Sprintf("\ncompared %+v %s", c, ownVersion())
}

func ownVersion() string {
	if built, ok := debug.ReadBuildInfo(); ok {
		return built.Main.Version
	}
	return ""
}

// avoidLoss carries out a plan in another way, as it would have lost work.
func (s *Shim) avoidLoss(ctx context.Context, plan *rewrite.Plan, found []lostWork, scratch string) (process.Status, error) {
	s.needsPipeline = true
	if line := plan.Asked; line.Writes() && (len(line.Sources()) > 1 || !line.Compiles()) {
		return s.carryOutApart(ctx, line, scratch)
	}
	r, _ := s.route(ctx, plan, scratch)
	var learnt rewrite.Knowledge
	var messages []fix.Message
	for _, lost := range found {
		switch {
		case lost.Remedy == keepOwnCode:
			learnt.Hiding, messages = append(learnt.Hiding, lost.Arch), append(messages, ownCodeStays(lost))
		case r.Way == rewrite.Pipeline:
			learnt.Lossy = append(learnt.Lossy, lost.Arch)
		default:
			learnt.Unusable, messages = append(learnt.Unusable, lost.Arch), append(messages, s.notAdded(plan, lost, r))
		}
	}
	safe, err := plan.Knowing(learnt)
	if err != nil {
		return statusNo, err
	}
	return s.retry(ctx, safe, scratch, messages...)
}

// carryOutApart compiles each of a line's sources by itself, and then does the rest of the line.
func (s *Shim) carryOutApart(ctx context.Context, line *nvcc.Line, scratch string) (process.Status, error) {
	plans, err := s.planEach(ctx, s.input(line), line.Split(scratch))
	if err != nil {
		return statusNo, err
	}
	return s.carryOutAll(ctx, plans, scratch)
}

func ownCodeStays(lost lostWork) fix.Message {
	return fix.Message{Text: fmt.Sprintf("%s has kernels that would lose their work on %s, so that GPU keeps the build's own code, for %s: %s",
		text.Printable(lost.Source), lost.Arch, lost.Hidden, nameKernels(loss.Names(lost.Losses)))}
}

func (s *Shim) notAdded(plan *rewrite.Plan, lost lostWork, r Route) fix.Message {
	return fix.Message{
		Text: fmt.Sprintf("%s gets no code for %s, where these kernels would lose their work: %s. archc cannot leave out only those, since %s",
			text.Printable(lost.Source), lost.Arch, nameKernels(loss.Names(lost.Losses)), r.Why),
		Fix: s.allowingHollow(excuseFor(plan, lost.Source)),
	}
}

func nameKernels(mangled []string) string {
	const mostNamed, longest = 3, 200
	shown := slices.Clone(mangled)
	for i := range min(len(shown), mostNamed) {
		if shown[i] = fatbin.Demangle(shown[i]); len(shown[i]) > longest {
			shown[i] = shown[i][:longest] + "..."
		}
	}
	return text.Printable(text.Few(shown, mostNamed))
}
