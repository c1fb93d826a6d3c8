package compiler

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"archc/compiler/loss"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/text"
)

// lostWork is what one source loses on one added architecture, as where an #if leaves out a kernel's body.
//
// No kernel may lose its work. The pipeline has every architecture's PTX, so it compares and edits the PTX on the way.
// Any other route compares first, and if it finds a loss, the line goes to the pipeline after all.
type lostWork struct {
	rewrite.Addition
	Source    string
	Treatment treatment
	Losses    []loss.Loss
}

// treatment is what becomes of kernels that lose their work.
type treatment int

const (
	leaveOut    treatment = iota // the GPU had no code, so the kernels go on failing there
	keepOwnCode                  // the line's own code ran on the GPU, and goes on doing so
	mark                         // the code that the GPU had was no better, so only the verdict changes
)

// changesPlan reports whether editing the PTX would not be enough.
func (l lostWork) changesPlan() bool { return l.Treatment == keepOwnCode || l.ChangesPlanIfLossy }

// kernels names the kernels that lose their work, for a message.
func (l lostWork) kernels() string { return nameKernels(loss.Names(l.Losses)) }

// HealthyFolder, in the cache, has an empty note for each source that was compiled only to be compared, and lost
// nothing. Without the notes, every hit of an sccache would cost a compile.
const HealthyFolder = "healthy"

// compareFirst looks for lost work in a line that the pipeline does not run.
func (a attempt) compareFirst() []lostWork {
	if len(a.plan.Comparison.Added) == 0 || usesPipe(a.plan.Line) {
		return nil
	}
	var found []lostWork
	for _, source := range a.plan.Line.Sources() {
		c := a.comparer(source, nil)
		note := c.healthyNote()
		if files.Exists(note) {
			files.Touch(note)
			continue
		}
		lost := c.findLostWork()
		allCompiled := len(c.modules) > 0 && !slices.Contains(slices.Collect(maps.Values(c.modules)), nil)
		if len(lost) == 0 && allCompiled && note != "" {
			_ = files.Write(note, nil, 0o644) // else the source is compared again
		}
		found = append(found, lost...)
	}
	return found
}

// healthyNote returns the path of the source's note, or "". The name stands for all that the comparison depends on, so
// the source is first preprocessed for its architectures, side by side.
func (c *comparer) healthyNote() string {
	archs := comparedFirst(c.plan.Comparison)
	var all sync.WaitGroup
	for _, arch := range archs {
		all.Go(func() { c.digestsOf(arch) })
	}
	all.Wait()
	flags := c.plan.Line.Only(c.source).Without(nvcc.Output, nvcc.KeepDir, nvcc.DependencyFile, nvcc.DependencyName)
	parts := append(flags.Words(), c.Toolkit.Build, comparisonKey(c.plan.Comparison))
	for _, arch := range archs {
		parts = append(parts, fmt.Sprintf("%x", c.digestsOf(arch).whole))
	}
	dir, err := files.Cache(HealthyFolder)
	if err != nil {
		return ""
	}
	return filepath.Join(dir, files.Key(parts...))
}

// avoidLoss says what to do in the place of a plan that would lose work.
func (a attempt) avoidLoss(found []lostWork) outcome {
	a.needsPipeline = true
	asked := a.plan.Asked
	isOneCompile := len(asked.Sources()) <= 1 && asked.Compiles()
	if isOneCompile || !asked.Writes() {
		o := a.planAround(found)
		o.needsPipeline = true
		return o
	}
	// The pipeline takes one source at a time, so each is compiled by itself, and then the rest of the line is done.
	plans, err := a.planEach(a.planInput(asked), asked.Split(a.scratch)...)
	if err != nil {
		return refused(err)
	}
	return outcome{instead: tasksFor(plans), needsPipeline: true}
}

// planAround plans a line again, knowing where it loses work.
func (a attempt) planAround(found []lostWork) outcome {
	const (
		ownCodeStays = "%s has kernels that would lose their work on %s, " +
			"so that GPU keeps the build's own code, for %s: %s"
		notAdded = "%s gets no code for %s, where these kernels would lose their work: %s. " +
			"archc cannot leave out only those, since %s"
	)
	route := a.chooseRoute().route
	var learnt rewrite.Knowledge
	var warnings []fix.Problem
	for _, lost := range found {
		source := text.Printable(lost.Source)
		switch {
		case lost.Treatment == keepOwnCode:
			learnt.Hiding = append(learnt.Hiding, lost.Arch)
			warnings = append(warnings, message(ownCodeStays, source, lost.Arch, lost.Hidden, lost.kernels()))
		case route.Way == rewrite.WayPipeline:
			learnt.Lossy = append(learnt.Lossy, lost.Arch)
		default:
			learnt.Unusable = append(learnt.Unusable, lost.Arch)
			excuse := excuseFor(a.plan, lost.Source)
			warnings = append(warnings, a.gapWarning(excuse, notAdded, source, lost.Arch, lost.kernels(), route.Why))
		}
	}
	safe, err := a.plan.ReplanKnowing(learnt)
	if err != nil {
		return refused(err)
	}
	return retry(safe, warnings...)
}
